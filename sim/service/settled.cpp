#include "servicesim/settled.h"

#include <algorithm>

#include "service/targets.h"

namespace muster::service::model {
namespace {

using sim::Expect;

bool Holds(const Overview& overview, std::string_view type) {
  return std::ranges::find(overview.conditions, type, &Condition::type)->holds;
}

bool Answers(const ClusterModel& cluster) { return cluster.controller() == Controller::kWorks; }

bool Ill(const ClusterModel& cluster) {
  return std::ranges::any_of(cluster.status().apps,
                             [](const auto& app) { return Failing(app) && !app.waits_for_room; });
}

// Whether it suffers from something that the user wants acted on.
bool Unhealthy(const ClusterModel& cluster, const spec::ServiceOptions& options) {
  if (!Answers(cluster)) return options.controller_unreachable_limit.has_value();
  return Ill(cluster) && options.app_unhealthy_limit.has_value();
}

// P7. The model's controllers tell of no concerns, so these are all the service's own.
void ExpectExplained(const World& world, const Overview& overview) {
  const Fleet& fleet = world.record.fleet;
  const ClusterModel* only =
      fleet.clusters.size() == 1 ? &*world.clusters.at(fleet.clusters.front().id) : nullptr;
  const bool unsettled = only == nullptr || Unhealthy(*only, world.record.intent.service) ||
                         Holds(overview, "UpgradeFailed") ||
                         Holds(overview, "ClusterConfigDeferred");
  for (const protocol::Concern& concern : overview.concerns) {
    Expect(!concern.cause.empty() && !concern.cure.empty(), "P7: {} lacks a cause or a cure",
           concern.kind);
    Expect(unsettled || !Answers(*only) || concern.kind == "store_failed",
           "P7: the service is settled, yet there is a concern: {}", concern.cause);
  }
  Expect(!unsettled || !overview.concerns.empty(),
         "P7: the service is not settled, and nothing says why");
}

void ExpectStuckForAReason(World& world, const Overview& overview, const ClusterRecord& pending) {
  const ClusterModel& model = *world.Find(pending.id);
  Expect(!Unhealthy(model, world.record.intent.service), "the unhealthy {} is kept", pending.id);
  const bool backwards = Holds(overview, "RollbackInProgress");
  const ClusterModel& goal = backwards ? *world.Find(world.gateway.split().active) : model;
  Expect(!Answers(goal) || !goal.AllRunning() || goal.target.apps.empty(),
         "{} is ready, but traffic does not move to it", goal.id);
  const auto shown = std::ranges::find(overview.clusters, goal.id, &ClusterOverview::id);
  Expect(!shown->message.empty(), "{} does not say what it waits for", goal.id);
  if (goal.WaitsForRoom()) world.Reach(Probe::kSettledShortOfRoom);
}

void ExpectAtRest(World& world, const Overview& overview, const ClusterRecord& active) {
  const Intent& intent = world.record.intent;
  const ClusterModel& model = *world.Find(active.id);
  Expect(active.capacity == 100, "{} is left at {}% of its size", active.id, active.capacity);
  if (Unhealthy(model, intent.service)) {
    Expect(Holds(overview, "FailoverAttemptsSpent"), "the unhealthy {} is not replaced", active.id);
    world.Reach(Probe::kAttemptsSpent);
  }
  if (Holds(overview, "UpgradeFailed") || !Answers(model)) return;
  Expect(model.target.revision == world.record.revision &&
             model.target.apps.size() == intent.apps.size(),
         "{} does not run the latest config", active.id);
  if (intent.service.upgrade.type == spec::UpgradeType::kNone) return;
  for (const spec::Submission& app : model.target.apps) {
    for (const auto& [name, value] : intent.cluster.env_vars) {
      Expect(name != "VERSION" || app.code.env_vars.at(name) == value,
             "{} does not have the latest cluster config", active.id);
    }
  }
}

}  // namespace

void ExpectSettled(World& world) {
  const Fleet& fleet = world.record.fleet;
  const Overview overview = world.Describe();
  Expect(world.gateway.split() == SplitOf(fleet), "the gateway does not have the stored split");
  for (const ClusterRecord& cluster : fleet.clusters) {
    Expect(!cluster.Leaving(), "cluster {} leaks: it never finishes leaving", cluster.id);
  }
  Expect(world.clusters.size() == fleet.clusters.size(), "a stored cluster does not exist");
  ExpectExplained(world, overview);
  if (world.record.intent.service.suspend) {
    Expect(world.clusters.empty() && Holds(overview, "Suspended"), "the service is not suspended");
  } else if (const ClusterRecord* pending = fleet.Find(Role::kPending)) {
    ExpectStuckForAReason(world, overview, *pending);
  } else {
    Expect(!fleet.clusters.empty(), "the service has no cluster");
    ExpectAtRest(world, overview, fleet.clusters.front());
  }
}

}  // namespace muster::service::model
