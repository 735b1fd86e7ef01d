#include "gateway/routing.h"

#include <map>

#include <fmt/core.h>

#include "gateway/encoding.h"

namespace muster::gateway {
namespace {

constexpr std::string_view kRoutesPath = "/-/routes";

LocalReply NotServing(const Dispatcher& dispatcher) {
  if (dispatcher.split().active.empty()) {
    return {.status = 503, .body = std::string(kNoActiveCluster)};
  }
  return {.status = 503, .body = "Route table is not populated yet."};
}

LocalReply ListRoutes(const Dispatcher& dispatcher) {
  if (LocalReply health = Health(dispatcher, /*draining=*/false); health.status != 200)
    return health;
  std::map<std::string, std::string> app_by_prefix;
  for (const RouteTable* table : {dispatcher.pending_table(), dispatcher.active_table()}) {
    if (table == nullptr) continue;
    for (const protocol::AppRoute& route : table->apps()) {
      if (!route.prefix.empty()) app_by_prefix[route.prefix] = route.app;
    }
  }
  return {.body = EncodeRouteList(app_by_prefix), .content_type = "application/json"};
}

}  // namespace

LocalReply Health(const Dispatcher& dispatcher, bool draining) {
  if (draining) return {.status = 503, .body = "This node is being drained."};
  const bool serving = dispatcher.active_table() != nullptr && dispatcher.ever_had_a_route();
  return serving ? LocalReply{.body = "success"} : NotServing(dispatcher);
}

bool IsBuiltIn(std::string_view path) { return path == kHealthPath || path == kRoutesPath; }

std::variant<LocalReply, Destination> Route(const Head& request, const Target& target,
                                            Dispatcher& dispatcher, bool draining) {
  if (target.path == kHealthPath) return Health(dispatcher, draining);
  if (target.path == kRoutesPath) return ListRoutes(dispatcher);
  if (request.method == "CONNECT") {
    return LocalReply{.status = 400, .body = "Muster's gateway does not open tunnels."};
  }
  const std::string_view expectation = request.Find(Field::kExpect);
  if (!expectation.empty() && !EqualsIgnoringCase(expectation, "100-continue")) {
    return LocalReply{.status = 417, .body = "The only Expect supported is 100-continue."};
  }
  if (auto destination = dispatcher.Choose(target.path)) {
    destination->affinity = AffinityOf(request, *destination->match.route);
    return *destination;
  }
  if (dispatcher.active_table() == nullptr) return NotServing(dispatcher);
  return LocalReply{.status = 404,
                    .body = fmt::format("Path '{0}{1}' not found. {0}{2} lists the routes.",
                                        target.root, target.path, kRoutesPath)};
}

}  // namespace muster::gateway
