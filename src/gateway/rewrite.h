// Writes the heads that the gateway passes on. Framing is always stated anew, never copied.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "gateway/head.h"
#include "gateway/parser.h"
#include "gateway/prefix_map.h"

namespace muster::gateway {

struct Target {
  std::string_view authority;  // Only if the client sent a whole URL.
  std::string_view root;       // The service's root_path as it was sent, once it is split off.
  std::string_view path;       // Starts with a slash, unless nothing follows the root.
  std::string_view query;      // With its "?", or empty.
};

// Empty unless `target` is a path or an HTTP URL.
[[nodiscard]] std::optional<Target> SplitTarget(std::string_view target);

struct Forwarding {
  Target target;
  RouteMatch match;
  std::string_view client_address;
  std::string_view request_id;
  bool secure = false;           // It came by TLS.
  std::string_view own_headers;  // Whole lines that only the gateway may send.
};

// The head for a replica, less the empty line that ends it.
[[nodiscard]] std::string RewriteRequest(const Head& request, const Forwarding& forwarding);

// What a reply tells its client about the connection.
enum class Persistence { kDefault, kKeepAlive, kClose };

struct Relaying {
  std::string_view request_id;
  std::string_view date;  // For a reply that has none.
  Coding coding = Coding::kPlain;
  Persistence persistence = Persistence::kDefault;
};

// Appends the head of a replica's reply, final or not.
void RewriteReply(const Head& reply, const Relaying& relaying, std::string& out);

// A reply of the gateway's own.
struct LocalReply {
  int status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::vector<std::pair<std::string, std::string>> headers;
};

// As Python prints a float, since clients of Ray Serve may match the text.
[[nodiscard]] std::string FormatSeconds(Duration duration);

// For a request that found its queue full.
[[nodiscard]] LocalReply ShedReply(std::string_view reason, const spec::Backpressure& backpressure);

[[nodiscard]] Head HeadOf(const LocalReply& reply);

}  // namespace muster::gateway
