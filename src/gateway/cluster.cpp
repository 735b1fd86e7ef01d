#include "gateway/cluster.h"

#include <set>

namespace muster::gateway {
namespace {

// What the Python host expects of a handle call, and of a gRPC call.
constexpr std::string_view kCallPath = "/-/call";
constexpr std::string_view kGrpcPath = "/-/grpc";

template <typename Route>
DeploymentName NameIn(const Route& route) {
  return {route.app, route.deployment};
}

}  // namespace

void Cluster::Apply(const protocol::RouteUpdate& update, Time now) {
  RouteTable& table = table_ ? *table_ : table_.emplace();
  const auto changed = table.Apply(update);
  if (!changed) return;
  for (const protocol::SlotRoute& slot : *changed) AppNamed(NameIn(slot)).SetSlot(slot, now);
  // Queues move only now, so that no request sees half an update.
  if (update.apps || update.complete) return AdoptRoutes(table.apps(), update.complete, now);
  for (const protocol::SlotRoute& slot : *changed) AppNamed(NameIn(slot)).Advance(now);
}

void Cluster::ForgetRoutes(Time now) {
  if (!table_) return;
  Apply({.term = table_->term(),
         .sequence = table_->sequence(),
         .complete = true,
         .apps = std::vector<protocol::AppRoute>()},
        now);
  table_.reset();
}

std::optional<Destination> Cluster::Match(std::string_view path) {
  const std::optional<RouteMatch> match = prefixes_.Match(path);
  if (!match) return std::nullopt;
  return Destination{.match = *match, .app = &apps_.at(NameIn(*match->route))};
}

std::optional<Destination> Cluster::FindForGrpc(std::string_view app) {
  const auto found = apps_.find({.app = std::string(app)});
  const protocol::AppRoute* route = found == apps_.end() ? nullptr : found->second.route();
  if (route == nullptr || route->prefix.empty()) return std::nullopt;
  return Destination{
      .match = {.route = route, .rest = kGrpcPath}, .app = &found->second, .is_grpc = true};
}

std::optional<Destination> Cluster::FindCallee(const DeploymentName& name) {
  const auto routed = [&](const DeploymentName& key) {
    const auto found = apps_.find(key);
    return found != apps_.end() && found->second.route() != nullptr ? &found->second : nullptr;
  };
  Application* app = routed(name);
  if (app == nullptr) {
    app = routed({.app = name.app});
    if (app == nullptr || app->route()->name != name.deployment) return std::nullopt;
  }
  return Destination{
      .match = {.route = app->route(), .rest = kCallPath}, .app = app, .is_call = true};
}

void Cluster::TakeQueues(std::vector<Ticket*>& tickets, Time now) {
  for (auto& [name, app] : apps_) app.TakeQueue(tickets, now);
}

void Cluster::AdvanceQueues(Time now) {
  for (auto& [name, app] : apps_) app.Advance(now);
}

void Cluster::CountReply(int status) {
  ++replies_;
  if (status / 100 == 5) ++server_errors_;
}

protocol::ClusterTraffic Cluster::Traffic() const {
  protocol::ClusterTraffic traffic{
      .cluster = id_, .replies = replies_, .server_errors = server_errors_};
  for (const auto& [name, app] : apps_) traffic.ongoing += app.ongoing();
  return traffic;
}

void Cluster::ReadMeters(protocol::MeterReport& report) {
  for (auto& [name, app] : apps_) app.ReadMeters(report);
}

std::vector<Epoch> Cluster::Draining() const {
  std::set<Epoch> epochs;
  for (const auto& [name, app] : apps_) app.balancer().ListDraining(epochs);
  return {epochs.begin(), epochs.end()};
}

Application& Cluster::AppNamed(const DeploymentName& name) {
  return apps_.try_emplace(name, id_, name, hooks_, agenda_).first->second;
}

void Cluster::AdoptRoutes(const std::vector<protocol::AppRoute>& routes, bool new_connection,
                          Time now) {
  prefixes_ = PrefixMap(routes);
  std::map<const Application*, const protocol::AppRoute*> route_of;
  for (const protocol::AppRoute& route : routes) route_of[&AppNamed(NameIn(route))] = &route;
  for (auto& [name, app] : apps_) app.SetRoute(route_of[&app], new_connection);
  AdvanceQueues(now);
  std::erase_if(apps_, [](const auto& entry) { return entry.second.unused(); });
}

}  // namespace muster::gateway
