#include "service/conditions.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "service/failover.h"
#include "service/health.h"
#include "service/targets.h"
#include "service/upgrade.h"

namespace muster::service {
namespace {

Condition Holds(std::string reason, std::string message = "") {
  return {.holds = true, .reason = std::move(reason), .message = std::move(message)};
}

const ClusterRecord* PendingFor(const Situation& is, Purpose purpose) {
  const ClusterRecord* pending = is.fleet.Find(Role::kPending);
  return pending != nullptr && pending->purpose == purpose ? pending : nullptr;
}

// Of a move towards `cluster`.
Condition Progress(const Situation& is, const ClusterRecord& cluster, std::string reason) {
  const std::string obstacle = WhyNotReady(is, cluster);
  return Holds(is.WaitsForRoom(cluster) ? "WaitingForRoom" : std::move(reason),
               fmt::format("Cluster {} has {}% of its capacity and {}% of the traffic.{}{}",
                           cluster.id, cluster.capacity, TrafficPercentOf(is.fleet, cluster),
                           obstacle.empty() ? "" : " ", obstacle));
}

Condition WaitsForDeletions() {
  return Holds("WaitingForDeletions", "A new cluster is made once one of the old ones is gone.");
}

// Goes by the last status, since replicas serve on without their controller.
Condition Ready(const Situation& is) {
  if (is.options().suspend) {
    return {.reason = is.fleet.clusters.empty() ? "SuspendComplete" : "SuspendInProgress"};
  }
  for (const ClusterRecord& cluster : is.fleet.clusters) {
    const bool serves = is.memory.Of(cluster).AnyApp(&AppSighting::serves) || is.Ready(cluster);
    if (serves && TrafficPercentOf(is.fleet, cluster) > 0) return Holds("NonZeroServeEndpoints");
  }
  const ClusterRecord* active = is.fleet.Find(Role::kActive);
  if (active == nullptr) return {.reason = "Initializing"};
  return {.reason = "ZeroServeEndpoints", .message = WhyNotReady(is, *active)};
}

Condition UpgradeInProgress(const Situation& is) {
  if (is.fleet.Find(Role::kActive) == nullptr) return {.reason = "NoActiveCluster"};
  const ClusterRecord* pending = PendingFor(is, Purpose::kUpgrade);
  if (pending != nullptr && StillWanted(is, *pending)) {
    Condition progress = Progress(is, *pending, "BothActivePendingClustersExist");
    if (WhyUnhealthy(is, *is.fleet.Find(Role::kActive))) {
      progress.message += " No failover begins meanwhile; `muster rollback` ends the upgrade.";
    }
    return progress;
  }
  if (!UpgradeWanted(is)) return {.reason = "NoPendingCluster"};
  if (pending == nullptr) return WaitsForDeletions();
  return Holds("WaitingForRollback", "It begins once the earlier upgrade has been undone.");
}

Condition RollbackInProgress(const Situation& is) {
  const ClusterRecord* pending = PendingFor(is, Purpose::kUpgrade);
  if (pending == nullptr || StillWanted(is, *pending)) return {};
  return Progress(is, *is.fleet.Find(Role::kActive),
                  pending->condemned ? "UpgradeFailed" : "DesiredClusterSpecChanged");
}

Condition UpgradeFailed(const Situation& is) {
  if (is.fleet.upgrade_failure.empty()) return {};
  return Holds("NewClusterFailed",
               fmt::format("The upgrade was given up: {}. The next deploy tries again.",
                           is.fleet.upgrade_failure));
}

Condition ClusterConfigDeferred(const Situation& is) {
  const ClusterRecord* active = is.fleet.Find(Role::kActive);
  if (is.options().upgrade.type != spec::UpgradeType::kNone || active == nullptr ||
      active->config == is.stored.intent.cluster) {
    return {};
  }
  return Holds("UpgradeStrategyNone",
               "The changed rayClusterConfig takes effect with the next cluster, which a failover, "
               "a resumption or another upgradeStrategy makes.");
}

// Why the active cluster calls for a replacement that it does not have.
std::optional<std::string> UnansweredCause(const Situation& is) {
  const ClusterRecord* active = is.fleet.Find(Role::kActive);
  if (active == nullptr || is.fleet.Find(Role::kPending) != nullptr) return std::nullopt;
  return WhyUnhealthy(is, *active);
}

Condition FailoverInProgress(const Situation& is) {
  if (const ClusterRecord* pending = PendingFor(is, Purpose::kFailover)) {
    Condition progress = Progress(is, *pending, "PreparingReplacement");
    progress.message = fmt::format("Failing over: {}. {}", pending->reason, progress.message);
    if (is.WaitsForRoom(*pending) && is.memory.Of(*is.fleet.Find(Role::kActive)).fault) {
      progress.message +=
          " A controller that only hangs can instead be killed: it is restarted, and no replica "
          "with it.";
    }
    return progress;
  }
  const std::optional<std::string> cause = UnansweredCause(is);
  if (!cause || AttemptsSpent(is)) return {};
  if (is.Crowded()) return WaitsForDeletions();
  const Duration left = std::max(NextAttemptAt(is), is.now) - is.now;
  return Holds("PausingBetweenAttempts",
               fmt::format("The next attempt begins in {}: {}.",
                           InSeconds(std::chrono::ceil<std::chrono::seconds>(left)), *cause));
}

Condition FailoverAttemptsSpent(const Situation& is) {
  const std::optional<std::string> cause = UnansweredCause(is);
  if (!cause || !AttemptsSpent(is)) return {};
  return Holds("AttemptLimitReached",
               fmt::format("After {}, no more clusters are made, though {}. Cure the cause, then "
                           "deploy a changed config or use --restart.",
                           Count(is.fleet.failover_attempts, "attempt"), *cause));
}

Condition Suspending(const Situation& is) {
  if (!is.options().suspend || is.fleet.clusters.empty()) return {};
  return Holds("SuspendInProgress",
               fmt::format("{} still to go.", Count(is.fleet.clusters.size(), "cluster")));
}

Condition Suspended(const Situation& is) {
  if (!is.options().suspend || !is.fleet.clusters.empty()) return {};
  return Holds("SuspendComplete", "Requests get 503 until a deploy without `suspend: true`.");
}

}  // namespace

std::vector<Condition> ConditionsOf(const Situation& is) {
  const std::array<std::pair<const char*, Condition (*)(const Situation&)>, 9> kinds{{
      {"Ready", Ready},
      {"UpgradeInProgress", UpgradeInProgress},
      {"RollbackInProgress", RollbackInProgress},
      {"UpgradeFailed", UpgradeFailed},
      {"ClusterConfigDeferred", ClusterConfigDeferred},
      {"FailoverInProgress", FailoverInProgress},
      {"FailoverAttemptsSpent", FailoverAttemptsSpent},
      {"Suspending", Suspending},
      {"Suspended", Suspended},
  }};
  std::vector<Condition> conditions;
  conditions.reserve(kinds.size());
  for (const auto& [type, judge] : kinds) conditions.emplace_back(judge(is)).type = type;
  return conditions;
}

}  // namespace muster::service
