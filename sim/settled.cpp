#include "sim/settled.h"

#include <algorithm>

#include "core/status.h"
#include "sim/explained.h"

namespace muster::sim {
namespace {

using protocol::AppState;
using Holders = std::map<int, const EngineModel::Member*>;  // By rank.

// From the runners themselves. Once it is quiet, nothing else of the application runs.
Holders HoldersOf(const World& world, const std::string& app,
                  std::string_view deployment = kIngressName) {
  Holders holders;
  for (const auto& [epoch, reservation] : world.engine.reservations()) {
    for (const EngineModel::Member& member : reservation.members) {
      const RunnerModel& runner = *member.runner;
      Expect(!runner.dead() && runner.report().phase == protocol::Phase::kReady,
             "P2, P4: reservation {} has leaked, or lives on in part", epoch);
      const protocol::Identity& identity = runner.orders()->identity;
      if (identity.app != app || runner.orders()->launch.deployment != deployment) continue;
      Expect(holders.emplace(identity.rank, &member).second, "P3: {} rank {} has two holders", app,
             identity.rank);
      const EngineModel::Node& node = world.engine.nodes().at(member.seat.node);
      Expect(!node.draining || !node.deadline, "{} outstays its node's deadline", epoch);
    }
    for (const GatewayModel& gateway : world.gateways) {
      Expect(gateway.MayRouteTo(epoch), "{} is ready, but {} sends it nothing", epoch,
             gateway.name());
    }
  }
  return holders;
}

void ExpectRanks(const Holders& holders, const std::string& app, int count) {
  Expect(
      std::cmp_equal(holders.size(), count) && (count == 0 || holders.rbegin()->first == count - 1),
      "P3: {} has {} replicas, not ranks 0 to {}", app, holders.size(), count - 1);
}

void ExpectExactly(const Holders& holders, const AppModel& app, int replicas) {
  ExpectRanks(holders, app.name, replicas);
  std::map<NodeName, protocol::Standing> next;
  for (const auto& [rank, member] : holders) {
    const RunnerModel& runner = *member->runner;
    const protocol::Settings& applied = *runner.report().applied;
    Expect(app.Matches(runner.orders()->launch, applied.tuning) &&
               applied.tuning.max_ongoing_requests == app.max_ongoing_requests,
           "P5: {} rank {} is not what the config says", app.name, rank);
    const protocol::Standing first{static_cast<int>(next.size()), 0, replicas};
    protocol::Standing& expected = next.try_emplace(member->seat.node, first).first->second;
    Expect(applied.standing == expected, "P3: {} rank {} has a stale standing", app.name, rank);
    ++expected.local_rank;
  }
}

void ExpectOffDrainingNodes(const World& world, const Holders& holders) {
  for (const auto& [rank, member] : holders) {
    Expect(!world.engine.nodes().at(member->seat.node).draining,
           "rank {} stays on a draining node, and nothing waits to take over", rank);
  }
}

void ExpectRouted(const World& world, const std::string& app, bool failed, bool serves) {
  for (const GatewayModel& gateway : world.gateways) {
    const auto route = std::ranges::find(gateway.apps(), "/" + app, &protocol::AppRoute::prefix);
    Expect(route != gateway.apps().end() && route->app == app, "{} has no route", app);
    Expect(route->unavailable.empty() || (failed && !serves), "{} is called unavailable", app);
  }
}

// How many more of `version`'s replicas the node could seat, or -1 if an old one is in the way: a
// successor makes only its own forerunners give way, so none may be smaller than it.
std::int64_t SeatsOn(const World& world, const NodeName& name, const std::string& app,
                     const spec::Launch& launch) {
  const std::int64_t needed = launch.resources.at("CPU");
  const int cap = launch.max_replicas_per_node;
  std::int64_t free = world.engine.nodes().at(name).cpus * spec::kResourceUnit;
  int own = 0;
  for (const auto& [epoch, reservation] : world.engine.reservations()) {
    const bool ours = reservation.members.front().runner->orders()->identity.app == app;
    for (const scheduler::Share& share : reservation.shares) {
      if (share.node != name) continue;
      if (!ours) free -= share.resources.at("CPU");
      if (ours && (share.resources.at("CPU") < needed || (cap > 0 && ++own > cap))) return -1;
    }
  }
  if (world.engine.nodes().at(name).draining) return 0;
  return cap > 0 ? std::min<std::int64_t>(free / needed, cap) : free / needed;
}

// Whether all its replicas surely fit beside the other applications, wherever its old ones are now.
bool Fits(const World& world, const std::string& app, const spec::Launch& launch, int replicas) {
  using enum spec::Strategy;
  if (launch.gang &&
      (launch.gang->strategy == kStrictPack || launch.gang->strategy == kStrictSpread)) {
    return false;
  }
  std::int64_t seats = 0;
  for (const auto& [name, node] : world.engine.nodes()) {
    const std::int64_t here = SeatsOn(world, name, app, launch);
    if (here < 0) return false;
    seats += here;
  }
  return seats >= replicas;
}

bool Waits(const protocol::AppStatus& status) {
  return !status.deployments.empty() &&
         std::ranges::any_of(status.deployments.front().replicas,
                             [](const auto& replica) { return !replica.waiting.empty(); });
}

// Free room may be kept for such a gang.
bool AnotherGangWaits(const World& world, const std::string& app) {
  return std::ranges::any_of(world.apps, [&](const auto& other) {
    if (other.first == app) return false;
    const protocol::AppStatus status = world.StatusOf(other.first);
    return Waits(status) && std::ranges::any_of(status.deployments.front().replicas,
                                                &protocol::ReplicaStatus::gang_rank);
  });
}

// Whatever has failed, no replica is left calling what is gone.
void ExpectCalleesRouted(const World& world, const std::string& app) {
  for (const auto& [epoch, reservation] : world.engine.reservations()) {
    const protocol::Orders& orders = *reservation.members.front().runner->orders();
    if (orders.identity.app != app) continue;
    for (const std::string& callee : orders.launch.callees) {
      const auto leads_there = [&](const protocol::AppRoute& route) {
        return route.app == app && route.deployment == callee;
      };
      Expect(std::ranges::any_of(world.gateways.front().apps(), leads_there),
             "P6: {} calls {}, which has no route", epoch, callee);
    }
  }
}

void ExpectExactCallees(const World& world, const AppModel& app,
                        const protocol::AppStatus& status) {
  const std::vector<Stage> stages = StagesOf(app.pipeline);
  for (const protocol::DeploymentStatus& deployment : status.deployments) {
    const std::string& name = deployment.target.launch.deployment;
    if (name == kIngressName) continue;
    Expect(std::ranges::count(stages, name, &Stage::name) == 1,
           "P5: {} keeps {}, which its release lacks", app.name, name);
    const Holders holders = HoldersOf(world, app.name, name);
    ExpectRanks(holders, name,
                world.target.capacity ? deployment.target_replicas : IdleReplicasOf(name));
    for (const auto& [rank, member] : holders) {
      Expect(member->runner->orders()->launch.code == CodeOf(app), "P5: {} runs old code", name);
    }
  }
  Expect(status.deployments.size() == stages.size(), "{} lacks a deployment", app.name);
}

void ExpectSettledApp(World& world, const AppModel& app) {
  const protocol::AppStatus status = world.StatusOf(app.name);
  const Holders holders = HoldersOf(world, app.name);
  const auto* record = world.store.Find<core::AppRecord>(core::AppKey(app.name));
  const auto row = record->deployments.find(core::Row(core::kIngress));
  const bool failed = status.state == AppState::kDeployFailed;
  Expect(!failed || ((!app.Sound() || status.waits_for_room) && !status.message.empty()),
         "{} has failed without cause", app.name);
  ExpectRouted(world, app.name, failed, !holders.empty());
  ExpectCalleesRouted(world, app.name);
  if (row == record->deployments.end() || row->second.deleting) {
    return Expect(failed || world.engine.nodes().empty(), "{} was never imported", app.name);
  }

  const core::DeploymentRecord& deployment = row->second;
  if (deployment.halted && !deployment.last_good) return;
  const spec::Deployment& wanted = deployment.halted ? *deployment.last_good : deployment.target;
  const int replicas = core::ReplicasOf(wanted, deployment.sizing);
  const int load = world.loads[app.name];
  Expect(failed || Waits(status) || !world.target.scales.empty() ||
             replicas == app.ReplicasFor(load, world.target.capacity),
         "{} wants {} replicas for a load of {}", app.name, replicas, load);
  if (Waits(status)) {
    world.universe.Reach(Probe::kSettledShortOfRoom);
    Expect(!status.deployments.front().message.empty(), "P7: {} waits without a word", app.name);
    Expect(deployment.halted || AnotherGangWaits(world, app.name) ||
               !Fits(world, app.name, wanted.launch, replicas),
           "{} waits though it fits", app.name);
    return;
  }
  ExpectOffDrainingNodes(world, holders);
  if (failed) return ExpectRanks(holders, app.name, replicas);  // P6.
  Expect(status.state == AppState::kRunning, "{} is quiet but not RUNNING", app.name);
  ExpectExactly(holders, app, replicas);
  ExpectExactCallees(world, app, status);
  ExpectNothingToExplain(world.controller->state(), app.name, world.universe.now());
  if (app.autoscaling && load > 0) world.universe.Reach(Probe::kFollowedLoad);
}

}  // namespace

void ExpectSettled(World& world) {
  ExpectExplained(core::StatusOf(world.controller->state(), world.universe.now()));
  for (const auto& [name, app] : world.apps) ExpectSettledApp(world, app);
}

void ExpectNothingLeft(const World& world) {
  Expect(world.engine.reservations().empty(), "P2: a reservation outlives every application");
  for (const auto& [key, record] : world.store.records) {
    Expect(key == core::ClusterKey(), "P8: the record {} outlives its application", key);
  }
  for (const GatewayModel& gateway : world.gateways) {
    Expect(gateway.table().empty() && gateway.apps().empty(), "a route outlives its application");
  }
  const core::State& state = world.controller->state();
  Expect(state.apps.empty() && state.gangs.empty() && state.imports.empty() &&
             state.strays.empty() && state.routing.awaited.empty(),
         "P8: the controller remembers what is gone");
}

}  // namespace muster::sim
