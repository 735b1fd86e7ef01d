-- An argument makes the request a POST of that JSON.
function init(args)
  if args[1] then
    wrk.method, wrk.body = "POST", args[1]
    wrk.headers["Content-Type"] = "application/json"
  end
end

-- Ends wrk's output with one line of JSON. No hook runs for each request.
function done(summary)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(string.format('{"requests": %d, "microseconds": %d, "errors": %d}',
                      summary.requests, summary.duration, errors))
end
