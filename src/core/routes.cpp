#include "core/routes.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/autoscaling.h"
#include "core/identity.h"

namespace muster::core {
namespace {

using protocol::AppRoute;

AppRoute QueueOf(const App& app, const Row& row, const Deployment& deployment) {
  AppRoute route{.app = app.name(),
                 .deployment = RouteNameOf(row),
                 .name = deployment.record.target.launch.deployment};
  if (const spec::Deployment* wanted = deployment.Wanted()) {
    route.max_queued_requests = wanted->policy.max_queued_requests;
    route.idempotent = wanted->policy.idempotent;
    route.backpressure = wanted->policy.backpressure;
    route.session_header = wanted->policy.session_header;
    if (const auto* config = AutoscalingOf(deployment)) route.load_period = LoadPeriodOf(*config);
  }
  return route;
}

AppRoute IngressRoute(const App& app, const std::string& prefix) {
  const Deployment* ingress = app.Ingress();
  AppRoute route =
      ingress != nullptr ? QueueOf(app, Row(kIngress), *ingress) : AppRoute{.app = app.name()};
  route.prefix = prefix;
  if ((ingress == nullptr || ingress->Wanted() == nullptr) && !app.intent.import_epoch) {
    route.unavailable =
        fmt::format("Application '{}' is unavailable because it failed to deploy.", app.name());
  }
  return route;
}

// These stay for as long as their callers do, even in an application that is being deleted.
void AddCalleeRoutes(const App& app, std::vector<AppRoute>& routes) {
  for (const auto& [row, deployment] : app.deployments) {
    if (row == kIngress || deployment.record.deleting || deployment.suspended) continue;
    AppRoute& route = routes.emplace_back(QueueOf(app, row, deployment));
    if (deployment.Wanted() != nullptr || app.intent.import_epoch) continue;
    route.unavailable =
        fmt::format("Deployment '{}' is unavailable because it failed to deploy.", route.name);
  }
}

// A gang that is taking in a new user_config may be loading a model, so others take its requests.
protocol::SlotRoute RouteOf(const Scope& scope, const Slot& slot) {
  protocol::SlotRoute route{
      .app = scope.app.name(), .slot = slot.ranks.first, .deployment = RouteNameOf(scope.row)};
  const std::optional<Gang>& gang = slot.serving;
  if (!gang || gang->Reconfiguring()) return route;
  route.epoch = gang->epoch();
  for (int number = 0; number < TakersOf(gang->record.launch); ++number) {
    const Member& member = gang->members[number];
    const bool applied = member.report && member.report->applied;
    const spec::Tuning& tuning = applied ? member.report->applied->tuning : gang->record.tuning;
    const bool python = gang->record.launch.command.empty();
    const bool guarded = !python && member.seat.guard_port != 0;
    route.endpoints.push_back({
        .replica = ReplicaIdOf(scope.turn.state.cluster, gang->epoch(), number),
        .host = member.seat.host,
        .port = guarded ? member.seat.guard_port : member.seat.port,
        .max_ongoing_requests = tuning.max_ongoing_requests,
        .admits = python,
        .guarded = guarded,
    });
  }
  return route;
}

}  // namespace

std::vector<AppRoute> AppRoutes(const State& state) {
  std::vector<AppRoute> routes;
  std::set<std::string> taken;
  std::set<std::string> offered;
  const auto open = [&](const App& app) { return !state.suspended && !app.intent.deleting; };
  const auto offer = [&](const App& app, const std::optional<std::string>& prefix) {
    if (!open(app) || !prefix || !taken.insert(*prefix).second) return;
    routes.push_back(IngressRoute(app, *prefix));
    offered.insert(app.name());
  };
  for (const auto& [name, app] : state.apps) offer(app, app.intent.submission.config.route_prefix);
  // A release that moves an application and then fails must not take the old prefix down.
  for (const auto& [name, app] : state.apps) offer(app, app.intent.proven_prefix);
  for (const auto& [name, app] : state.apps) {
    if (open(app) && !offered.contains(name)) routes.push_back(IngressRoute(app, ""));
    AddCalleeRoutes(app, routes);
  }
  return routes;
}

protocol::RouteUpdate CompleteRoutes(const State& state) {
  protocol::RouteUpdate update{.cluster = state.cluster,
                               .term = state.term,
                               .sequence = state.routing.sequence,
                               .complete = true,
                               .apps = state.routing.apps};
  for (const auto& [name, app] : state.apps) {
    for (const auto& [row, deployment] : app.deployments) {
      for (const auto& [ranks, slot] : deployment.slots) {
        if (!slot.route.endpoints.empty()) update.slots.push_back(slot.route);
      }
    }
  }
  return update;
}

void RouteSlots(const Scope& scope, const std::set<Ranks>& slots) {
  std::vector<protocol::SlotRoute> changes;
  for (const Ranks& ranks : slots) {
    Slot& slot = scope.deployment.slots.at(ranks);
    protocol::SlotRoute route = RouteOf(scope, slot);
    if (route.endpoints == slot.route.endpoints) continue;
    slot.route = route;
    changes.push_back(std::move(route));
  }
  // Slots of two sizes may begin at one rank, and then the one that is emptied has to come first.
  std::ranges::partition(changes, [](const auto& route) { return route.endpoints.empty(); });
  for (protocol::SlotRoute& route : changes) scope.turn.Route(std::move(route));
}

void NoteGateways(State& state, const std::vector<GatewayName>& gateways) {
  const auto left = [&](const auto& entry) {
    return std::ranges::count(gateways, entry.first) == 0;
  };
  std::erase_if(state.routing.gateways, left);
  for (const GatewayName& gateway : gateways) state.routing.gateways.try_emplace(gateway);
  for (auto& [name, app] : state.apps) {
    for (auto& [row, deployment] : app.deployments)
      std::erase_if(deployment.autoscaler.loads, left);
  }
}

void NoteConfirmation(State& state, const GatewayConfirmed& confirmation) {
  const auto found = state.routing.gateways.find(confirmation.gateway);
  if (found == state.routing.gateways.end()) return;
  GatewayView& gateway = found->second;
  const protocol::RoutesConfirmed& routes = confirmation.routes;
  // Changes that reached a new connection ahead of its complete update say nothing of the rest.
  const std::int64_t oldest = std::max(gateway.synced_at, gateway.confirmed);
  if (routes.term != state.term || routes.sequence < oldest) return;
  gateway.confirmed = routes.sequence;
  gateway.draining = {routes.draining.begin(), routes.draining.end()};
}

bool Unrouted(const Routing& routing, const Exit& exit) {
  return !exit.unrouted_at || std::ranges::all_of(routing.gateways, [&](const auto& gateway) {
    return gateway.second.confirmed >= *exit.unrouted_at;
  });
}

bool Drained(const Routing& routing, Epoch epoch, const Exit& exit) {
  return Unrouted(routing, exit) &&
         std::ranges::none_of(routing.gateways, [&](const auto& gateway) {
           return gateway.second.draining.contains(epoch);
         });
}

}  // namespace muster::core
