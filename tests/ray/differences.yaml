# Where Muster's answer is not Ray's. `row` is the row of docs/migrating-from-ray.md that says why.
# An entry holds in the case and label given by `in`, or else wherever Ray gives that answer.
- row: Error replies
  ray: "500 [None] Internal Server Error"
  muster: "500 [text/plain; charset=utf-8] Internal Server Error"
- row: Unknown and duplicate keys
  in: "typed_builder: misspelt key"
  ray: 200
  muster: 400
- row: Error replies
  ray: "503 [None] Request dropped due to backpressure (num_queued_requests=1, max_queued_requests=1)."
  muster: "503 [text/plain; charset=utf-8] Request dropped due to backpressure (num_queued_requests=1, max_queued_requests=1)."
- row: gRPC errors
  ray: [[""], INTERNAL]
  muster: [[], INTERNAL]
- row: gRPC errors
  ray: [[""], NOT_FOUND]
  muster: [[], NOT_FOUND]
- row: Order of keys
  in: "builder_and_environment: merged"
  ray: '200 [application/json] [{"model":"tiny","layers":[1,2]},"north","paid"]'
  muster: '200 [application/json] [{"layers":[1,2],"model":"tiny"},"north","paid"]'
- row: A deployment's first entry in a config
  in: "reconfigured_in_place: after"
  ray: "200 [application/json] [0.9]"
  muster: "200 [application/json] [0.5,0.9]"
