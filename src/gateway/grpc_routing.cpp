#include "gateway/grpc_routing.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "gateway/affinity.h"
#include "gateway/routing.h"

namespace muster::gateway {
namespace {

constexpr std::string_view kHealthMethod = "/ray.serve.RayServeAPIService/Healthz";
constexpr std::string_view kListMethod = "/ray.serve.RayServeAPIService/ListApplications";

// Those with no route prefix are not served to clients.
std::set<std::string_view> PublicApps(const Dispatcher& dispatcher) {
  std::set<std::string_view> names;
  for (const RouteTable* table : {dispatcher.pending_table(), dispatcher.active_table()}) {
    if (table == nullptr) continue;
    for (const protocol::AppRoute& route : table->apps()) {
      if (!route.prefix.empty()) names.insert(route.app);
    }
  }
  return names;
}

GrpcAnswer AnswerBuiltInMethod(std::string_view method, const Dispatcher& dispatcher,
                               bool draining) {
  const LocalReply health = Health(dispatcher, draining && method == kHealthMethod);
  if (health.status != 200) return {.status = {GrpcCode::kUnavailable, health.body}};
  const std::set<std::string_view> values =
      method == kListMethod ? PublicApps(dispatcher) : std::set<std::string_view>{health.body};
  return {.status = {GrpcCode::kOk, health.body},
          .frame = FrameOfStrings({values.begin(), values.end()})};
}

GrpcStatus NoSuchApp(std::string_view app) {
  const std::string fault =
      app.empty() ? "Application metadata not set" : fmt::format("Application '{}' not found", app);
  return {GrpcCode::kNotFound, fmt::format("{}. {} lists the applications.", fault, kListMethod)};
}

}  // namespace

bool IsBuiltInMethod(std::string_view method) {
  return method == kHealthMethod || method == kListMethod;
}

std::variant<GrpcAnswer, Destination> RouteCall(std::string_view method, std::string_view app,
                                                const Head& request, Dispatcher& dispatcher,
                                                bool draining) {
  if (IsBuiltInMethod(method)) return AnswerBuiltInMethod(method, dispatcher, draining);
  if (dispatcher.active_table() == nullptr) {
    return GrpcAnswer{.status = {GrpcCode::kUnavailable, Health(dispatcher, false).body}};
  }
  std::optional<Destination> destination = dispatcher.ChooseForGrpc(app);
  if (!destination) {
    // As in Ray, the only application takes every call, whichever one the call names.
    const std::set<std::string_view> names = PublicApps(dispatcher);
    if (names.size() == 1) destination = dispatcher.ChooseForGrpc(*names.begin());
  }
  if (!destination) return GrpcAnswer{.status = NoSuchApp(app)};
  destination->affinity = AffinityOf(request, *destination->match.route);
  return *destination;
}

}  // namespace muster::gateway
