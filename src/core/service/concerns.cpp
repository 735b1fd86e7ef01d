#include "service/concerns.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "protocol/wording.h"
#include "service/targets.h"
#include "service/upgrade.h"

namespace muster::service {
namespace {

using protocol::AsSentence;
using protocol::Concern;
using protocol::Roughly;
using Concerns = std::vector<Concern>;

// Since the last try to store, which is repeated each second for as long as it is needed.
constexpr Duration kStoreFailureMemory = std::chrono::seconds(5);

constexpr const char* kWithoutController =
    "Replicas serve on, but none is started, replaced or scaled.";

// The conditions whose own message says it all.
struct ConditionConcern {
  std::string_view condition;
  const char* kind;
  Severity severity;
  const char* subject;
  const char* cure;
};

constexpr auto kConditionConcerns = std::to_array<ConditionConcern>({
    {"FailoverAttemptsSpent", "failover_spent", Severity::kError, "the failover",
     "Cure what ails the cluster, and deploy again with --restart."},
    {"ClusterConfigDeferred", "config_deferred", Severity::kInfo, "the cluster config",
     "To apply it now, deploy with another upgradeStrategy."},
    {"Suspending", "suspended", Severity::kInfo, "the suspension", protocol::kOnlyWait},
    {"Suspended", "suspended", Severity::kInfo, "the suspension",
     "Deploy without `suspend: true`."},
});

void ExplainConditions(const Overview& overview, bool has_pending, Concerns& concerns) {
  for (const Condition& condition : overview.conditions) {
    if (!condition.holds) continue;
    const auto known =
        std::ranges::find(kConditionConcerns, condition.type, &ConditionConcern::condition);
    if (known != kConditionConcerns.end()) {
      concerns.push_back({.kind = known->kind,
                          .severity = known->severity,
                          .subject = known->subject,
                          .cause = condition.message,
                          .cure = known->cure});
    }
    // With a pending cluster, there is more to say of these two.
    const bool failover = condition.type == "FailoverInProgress";
    if (has_pending || (!failover && condition.type != "UpgradeInProgress")) continue;
    concerns.push_back({.kind = failover ? "failover" : "upgrade",
                        .severity = failover ? Severity::kWarning : Severity::kInfo,
                        .subject = failover ? "the failover" : "the upgrade",
                        .cause = condition.message,
                        .cure = "Wait: it begins by itself."});
  }
}

void ExplainController(const Situation& is, const ClusterRecord& cluster, Concerns& concerns) {
  const Watch& watch = is.memory.Of(cluster);
  if (watch.fault && watch.broken) {
    concerns.push_back(
        {.kind = "controller_broken",
         .severity = Severity::kError,
         .cluster = cluster.id,
         .subject = kTheController,
         .cause = fmt::format("It cannot work: {}. {}", *watch.fault, kWithoutController),
         .cure = "Cure that, as by freeing disk space. It then recovers by itself."});
  } else if (watch.fault) {
    concerns.push_back(ExplainSilentController(cluster.id));
  } else if (!is.Current(cluster)) {
    concerns.push_back({.kind = "controller_catching_up",
                        .cluster = cluster.id,
                        .subject = kTheController,
                        .cause = "It has yet to answer for the latest config.",
                        .cure = protocol::kOnlyWait});
  }
}

void ExplainTimers(const ClusterOverview& cluster, Concerns& concerns) {
  for (const HealthTimer& timer : cluster.timers) {
    if (timer.paused) continue;
    concerns.push_back(
        {.kind = "health_timer",
         .severity = Severity::kWarning,
         .cluster = cluster.id,
         .app = timer.app.value_or(""),
         .subject = "the health timer",
         .cause =
             fmt::format("The {} for {}. After {}, the cluster counts as unhealthy and is {}.",
                         timer.app ? "application has been failing" : "controller has been silent",
                         Roughly(timer.elapsed), Roughly(timer.limit),
                         cluster.role == Role::kActive ? "replaced" : "given up"),
         .cure = "Cure that failure, and the timer is reset."});
  }
}

// Why traffic has not yet moved to `to`, of which the cure is left empty if only time is needed.
Concern ExplainMove(const Situation& is, const ClusterRecord& to) {
  Concern concern{.cluster = to.id,
                  .cause = fmt::format("Cluster {} has {}% of its capacity and {}% of the traffic.",
                                       to.id, to.capacity, TrafficPercentOf(is.fleet, to))};
  const Watch& watch = is.memory.Of(to);
  if (watch.fault) {
    concern.cause += " Its controller gives no status.";
    concern.cure = "See what is said of that controller.";
  } else if (is.Current(to) && !is.Settled(to) && watch.seen->worst) {
    concern.cause += " It is held up by " + ObstacleIn(is, to);
    if (watch.seen->worst->severity > Severity::kInfo) concern.cure = watch.seen->worst->cure;
  } else if (is.Settled(to) && !is.Ready(to) && to.role == Role::kPending) {
    concern.cause += " It has no application, and so is never ready.";
    concern.cure = "Deploy an application.";
  } else if (is.Settled(to) && !is.SplitConfirmed()) {
    concern.cause += " The gateways have yet to confirm that.";
  }
  return concern;
}

Concern ExplainPending(const Situation& is, const ClusterRecord& pending) {
  const bool failover = pending.purpose == Purpose::kFailover;
  const bool forward = failover || StillWanted(is, pending);
  Concern concern = ExplainMove(is, forward ? pending : *is.fleet.Find(Role::kActive));
  const bool stalled = !concern.cure.empty();
  const std::string move = failover ? "failover" : (forward ? "upgrade" : "rollback");
  concern.kind = stalled ? move + "_stalled" : move;
  concern.subject = "the " + move;
  concern.severity = stalled || failover ? Severity::kWarning : Severity::kInfo;
  if (!stalled) concern.cure = "Wait: it goes on by itself.";
  if (failover) concern.cause = AsSentence(pending.reason) + " " + concern.cause;
  if (stalled && forward && !failover) {
    if (is.WaitsForRoom(pending) && pending.capacity > 1) {
      concern.cure += " An incremental upgrade with a small maxSurgePercent needs less spare room.";
    }
    concern.cure += " `muster rollback` ends the upgrade.";
  }
  return concern;
}

}  // namespace

Concern ExplainSilentController(const ClusterId& cluster) {
  return {.kind = "controller_silent",
          .severity = Severity::kError,
          .cluster = cluster,
          .subject = kTheController,
          .cause = fmt::format("It does not answer. {}", kWithoutController),
          .cure = "If it hangs, kill it: it is restarted, and no replica with it."};
}

std::string ObstacleIn(const Situation& is, const ClusterRecord& cluster) {
  const std::optional<Sighting>& seen = is.memory.Of(cluster).seen;
  if (!seen || !seen->worst) return "";
  const Concern& worst = *seen->worst;
  return fmt::format("{} of {}{}{}. {}", worst.subject, worst.app,
                     worst.deployment.empty() ? "" : "/", worst.deployment, worst.cause);
}

Concerns ConcernsOf(const Situation& is, const Overview& overview) {
  Concerns concerns;
  if (is.now < is.memory.store_again_at + kStoreFailureMemory && !is.memory.store_failure.empty()) {
    concerns.push_back(
        {.kind = "store_failed",
         .severity = Severity::kError,
         .subject = "the operator",
         .cause = AsSentence("no cluster is made, switched or deleted, since nothing "
                             "can be stored: " +
                             is.memory.store_failure),
         .cure = "Cure that, as by freeing disk space. It then goes on by itself."});
  }
  if (const std::string& failure = is.fleet.upgrade_failure; !failure.empty()) {
    const std::string& obstacle = is.fleet.upgrade_obstacle;
    concerns.push_back({.kind = "upgrade_failed",
                        .severity = Severity::kError,
                        .subject = "the upgrade",
                        .cause = fmt::format("It was given up: {}.{}{}", failure,
                                             obstacle.empty() ? "" : " The trouble was ", obstacle),
                        .cure = "Mend that and deploy again, or go back with `muster rollback`."});
  }
  const ClusterRecord* pending = is.fleet.Find(Role::kPending);
  if (pending != nullptr) concerns.push_back(ExplainPending(is, *pending));
  ExplainConditions(overview, pending != nullptr, concerns);
  for (const ClusterOverview& cluster : overview.clusters) {
    if (cluster.role >= Role::kRetiring) {
      concerns.push_back({.kind = "cluster_leaving",
                          .cluster = cluster.id,
                          .subject = "the old cluster",
                          .cause = cluster.message,
                          .cure = protocol::kOnlyWait});
      continue;
    }
    ExplainController(is, *is.fleet.Find(cluster.id), concerns);
    ExplainTimers(cluster, concerns);
  }
  protocol::SortWorstFirst(concerns);
  return concerns;
}

}  // namespace muster::service
