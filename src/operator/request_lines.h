// Finds the lines of one request in the logs of replicas and gateways. Does no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster::service {

enum class LogFormat { kReplica, kAccess };

// The lines of `text` that belong to the request.
//
// Python replicas end such a line with " request_id=ID", or have that key in a line of JSON. A
// command logs as it likes, so an id that is too long to be there by chance counts anywhere.
std::string LinesOfRequest(std::string_view text, const std::string& request_id, LogFormat format);

// What the access log says of a request.
struct LoggedRequest {
  double began = 0;  // Seconds since 1970.
  double ended = 0;
  std::string app;  // Empty if it matched no route.
};

// The last request with that id in `access_log`, which has whole lines.
std::optional<LoggedRequest> FindRequest(std::string_view access_log,
                                         const std::string& request_id);

}  // namespace muster::service
