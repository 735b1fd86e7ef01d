#include "service/failover.h"

#include <algorithm>

#include <fmt/core.h>

#include "service/health.h"
#include "service/upgrade.h"

namespace muster::service {
namespace {

constexpr Duration kLongestPause = std::chrono::hours(1);
// An active cluster that stays well for this long earns the attempts back.
constexpr Duration kProbation = std::chrono::hours(1);

// A cluster that keeps an older workload is copied, since the newer one has failed.
const spec::ClusterConfig& ReplacementConfig(const Situation& is, const ClusterRecord& active) {
  return active.kept ? active.config : is.stored.intent.cluster;
}

std::optional<std::string> WhyGiveUp(const Situation& is, const ClusterRecord& active,
                                     const ClusterRecord& pending) {
  if (UpgradeWanted(is) || pending.config != ReplacementConfig(is, active)) {
    return "the cluster config has changed";
  }
  if (Recovered(is, active)) return "it has recovered";
  return WhyUnhealthy(is, pending);
}

}  // namespace

bool AttemptsSpent(const Situation& is) {
  return is.fleet.failover_attempts >= is.options().max_failover_attempts;
}

Time NextAttemptAt(const Situation& is) {
  if (is.fleet.failover_attempts == 0) return {};
  Duration pause = is.options().failover_pause;
  const Duration longest = std::max(pause, kLongestPause);
  for (int attempt = 1; attempt < is.fleet.failover_attempts && pause < longest; ++attempt) {
    pause *= 2;
  }
  return is.fleet.attempt_ended_at + std::min(pause, longest);
}

void ConsiderFailover(Turn& turn) {
  const Situation& is = turn.is;
  const ClusterRecord& active = *turn.fleet.Find(Role::kActive);
  const std::optional<Time>& well_since = is.memory.Of(active).well_since;
  const std::optional<std::string> cause = WhyUnhealthy(is, active);
  if (!cause) {
    if (turn.fleet.failover_attempts > 0 && well_since &&
        turn.Reached(std::max(*well_since, turn.fleet.attempt_ended_at) + kProbation)) {
      turn.fleet.failover_attempts = 0;
    }
    return;
  }
  if (AttemptsSpent(is) || is.Crowded() || !turn.Reached(NextAttemptAt(is))) return;
  const ClusterRecord& replacement = turn.Add({.role = Role::kPending,
                                               .purpose = Purpose::kFailover,
                                               .reason = *cause,
                                               .config = ReplacementConfig(is, active),
                                               .kept = active.kept});
  ++turn.fleet.failover_attempts;
  turn.Announce(
      Severity::kWarning, "failover_started",
      fmt::format("Preparing cluster {} (attempt {} of {}): {}.", replacement.id,
                  turn.fleet.failover_attempts, is.options().max_failover_attempts, *cause));
}

void AdvanceFailover(Turn& turn) {
  const Situation& is = turn.is;
  const ClusterRecord& active = *turn.fleet.Find(Role::kActive);
  const ClusterRecord& pending = *turn.fleet.Find(Role::kPending);
  // It may have recovered while no operator ran.
  const bool heard = is.memory.Of(active).replied_at || WhyUnhealthy(is, active);
  if (const auto reason = WhyGiveUp(is, active, pending)) {
    turn.DropPending(*reason);
    if (AttemptsSpent(is) && !Recovered(is, active) && !UpgradeWanted(is)) {
      turn.Announce(Severity::kError, "failover_attempts_spent",
                    fmt::format("No replacement was any better, so cluster {} stays. Cure the "
                                "cause, then deploy a changed config or use --restart.",
                                active.id));
    }
  } else if (heard && is.Settled(pending) && is.SplitConfirmed()) {
    turn.Promote(SwitchKind::kFailover, /*keep_standby=*/false);
  } else {
    return;
  }
  turn.fleet.attempt_ended_at = is.now;
}

}  // namespace muster::service
