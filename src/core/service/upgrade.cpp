#include "service/upgrade.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "service/concerns.h"
#include "service/health.h"
#include "service/targets.h"

namespace muster::service {
namespace {

constexpr const char* kUnwanted = "the config no longer calls for that upgrade";

// An upgrade that is not incremental is one step of 100%.
spec::UpgradeStrategy InSteps(const spec::UpgradeStrategy& strategy) {
  if (strategy.type == spec::UpgradeType::kIncremental) return strategy;
  return {.max_surge_percent = 100, .step_size_percent = 100, .interval = {}};
}

std::optional<std::string> WhyFailed(const Situation& is, const ClusterRecord& fresh,
                                     const ClusterRecord& old) {
  if (auto cause = WhyUnhealthy(is, fresh)) return cause;
  const Tally ours = fresh.tally + is.memory.Of(fresh).recent;
  const Tally theirs = old.tally + is.memory.Of(old).recent;
  if (!ClearlyWorse(ours, theirs)) return std::nullopt;
  return fmt::format("cluster {} answered {:.0f}% of its requests with 5xx, against {:.0f}% for {}",
                     fresh.id, 100 * ours.server_errors / ours.replies,
                     100 * theirs.server_errors / theirs.replies, old.id);
}

void SetPendingPercent(Turn& turn, int percent) {
  if (std::exchange(turn.fleet.pending_percent, percent) == percent) return;
  turn.fleet.traffic_moved_at = turn.is.now;
  if (percent == 0 || turn.fleet.Find(Role::kPending)->strategy.interval == Duration::zero())
    return;
  turn.Announce(Severity::kInfo, "traffic_shifted",
                fmt::format("Cluster {} now takes {}% of new requests.",
                            turn.fleet.Find(Role::kPending)->id, percent));
}

// Whether the room that the cluster was told to give up is still to come.
bool Shrinks(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  return !watch.fault && (!is.Current(cluster) || watch.seen->shrinks);
}

// Whether some application of it has failed and has no replica to take requests.
bool Down(const Situation& is, const ClusterRecord& cluster) {
  return is.Current(cluster) && is.memory.Of(cluster).AnyApp(&AppSighting::Down);
}

bool Serves(const Situation& is, const ClusterRecord& cluster) {
  return is.memory.Of(cluster).AnyApp(&AppSighting::serves);
}

// Whether each of the two waits for room, and only the pending one has any that it can serve from.
bool HoldsTheLastRoom(const Situation& is, const ClusterRecord& pending,
                      const ClusterRecord& active) {
  const auto idle = [](const AppSighting& app) { return !app.serves; };
  return is.WaitsForRoom(active) && Down(is, active) && !Serves(is, active) &&
         is.WaitsForRoom(pending) && !is.memory.Of(pending).AnyApp(idle);
}

// Whether it will be ready if it is only given time.
bool Starts(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  if (watch.fault || is.Settled(cluster)) return false;
  return !is.Current(cluster) || (!is.WaitsForRoom(cluster) && !watch.AnyApp(&AppSighting::Ill));
}

// One move of traffic or capacity. The cycle is: `to` grows by the surge, gets ready, takes traffic
// up to its capacity; `from` shrinks to the traffic it has left. Returns whether `to` has it all.
bool Shift(Turn& turn, ClusterRecord& from, ClusterRecord& to) {
  const Situation& is = turn.is;
  const spec::UpgradeStrategy& steps = turn.fleet.Find(Role::kPending)->strategy;
  const int share = TrafficPercentOf(turn.fleet, to);
  const int most = std::min(100, share + steps.max_surge_percent);
  if (is.SplitConfirmed()) to.capacity = std::min(to.capacity, most);
  // The active cluster need not have applications to be gone back to.
  const bool ready = to.role == Role::kActive ? is.Settled(to) : is.Ready(to);
  const auto interval_over = [&] {
    const std::optional<Time>& moved_at = turn.fleet.traffic_moved_at;
    return !moved_at || Down(is, from) || WhyUnhealthy(is, from) ||
           turn.Reached(*moved_at + steps.interval);
  };
  if (share == 100) return ready && interval_over();
  if (!is.SplitConfirmed()) return false;

  if (share < to.capacity) {
    if (!ready || !interval_over()) return false;
    const int next = std::min(to.capacity, share + steps.step_size_percent);
    SetPendingPercent(turn, to.role == Role::kPending ? next : 100 - next);
  } else if (from.capacity > 100 - share) {
    // It may need its size again soon, unless it is its room that `to` lacks.
    if (ready || is.WaitsForRoom(to)) from.capacity = 100 - share;
  } else if (ready && !Shrinks(is, from)) {
    to.capacity = most;
  }
  return false;
}

void Condemn(Turn& turn, ClusterRecord& pending, const std::string& cause) {
  if (StillWanted(turn.is, pending)) {
    turn.fleet.upgrade_failure = cause;
    turn.fleet.upgrade_obstacle = ObstacleIn(turn.is, pending);
  }
  if (!pending.kept) pending.kept = WorkloadOf(turn.is.stored);
  pending.condemned = true;
  pending.reason = cause;
  turn.Announce(Severity::kError, "upgrade_failed",
                fmt::format("The upgrade has failed: {}.", cause));
}

// The active cluster takes at once what it has the capacity for, and the rest when it has grown.
// If it cannot grow, as when the failed cluster holds its room, it takes the rest as it is.
void Retreat(Turn& turn, ClusterRecord& active, const ClusterRecord& pending) {
  if (active.capacity < 100) {
    SetPendingPercent(turn, std::min(turn.fleet.pending_percent, 100 - active.capacity));
    active.capacity = 100;
  }
  if (turn.fleet.pending_percent == 0 || Down(turn.is, pending) || !Starts(turn.is, active)) {
    turn.DropPending(pending.reason);
  }
}

// That is no failure yet, but requests should not wait for it while the other cluster can serve.
void StartOver(Turn& turn, ClusterRecord& active, const ClusterRecord& pending) {
  SetPendingPercent(turn, 0);
  active.capacity = 100;
  turn.Announce(Severity::kWarning, "traffic_shifted",
                fmt::format("An application of cluster {} has no replica left, so all new requests "
                            "go to {} until it is ready again.",
                            pending.id, active.id));
}

}  // namespace

bool UpgradeWanted(const Situation& is) {
  return is.options().upgrade.type != spec::UpgradeType::kNone &&
         is.fleet.upgrade_failure.empty() &&
         is.fleet.Find(Role::kActive)->config != is.stored.intent.cluster;
}

bool StillWanted(const Situation& is, const ClusterRecord& pending) {
  return UpgradeWanted(is) && !pending.condemned && pending.config == is.stored.intent.cluster;
}

void BeginUpgrade(Turn& turn) {
  if (turn.is.Crowded()) return;
  const spec::UpgradeStrategy steps = InSteps(turn.is.options().upgrade);
  const ClusterRecord& cluster = turn.Add(
      {.role = Role::kPending,
       .purpose = Purpose::kUpgrade,
       .reason = fmt::format("revision {} changed the cluster config", turn.is.stored.revision),
       .config = turn.is.stored.intent.cluster,
       .capacity = steps.max_surge_percent,
       .strategy = steps});
  turn.Announce(Severity::kInfo, "upgrade_started",
                fmt::format("Preparing cluster {}: {}.", cluster.id, cluster.reason));
}

bool UndoFailedUpgrade(Turn& turn) {
  const auto standby = std::ranges::find_if(
      turn.fleet.clusters, [](const ClusterRecord& cluster) { return cluster.retirement.standby; });
  if (standby == turn.fleet.clusters.end() || !turn.is.Ready(*standby)) return false;
  ClusterRecord& fresh = *turn.fleet.Find(Role::kActive);
  const std::optional<std::string> cause = WhyFailed(turn.is, fresh, *standby);
  if (!cause && !(Down(turn.is, fresh) && Serves(turn.is, *standby))) return false;
  fresh.role = Role::kPending;
  standby->role = Role::kActive;
  standby->retirement = {};
  turn.fleet.pending_percent = 100;
  turn.fleet.traffic_moved_at = turn.is.now;
  if (cause) Condemn(turn, fresh, *cause);
  return true;
}

void AdvanceUpgrade(Turn& turn) {
  const Situation& is = turn.is;
  ClusterRecord& active = *turn.fleet.Find(Role::kActive);
  ClusterRecord& pending = *turn.fleet.Find(Role::kPending);
  if (pending.condemned) return Retreat(turn, active, pending);
  const bool wanted = StillWanted(is, pending);
  if (!wanted && turn.fleet.pending_percent == 0) return turn.DropPending(kUnwanted);
  if (const auto cause = WhyFailed(is, pending, active)) return Condemn(turn, pending, *cause);
  if (wanted) pending.strategy = InSteps(is.options().upgrade);
  if (turn.fleet.pending_percent > 0 && Down(is, pending) && Serves(is, active) &&
      !Down(is, active)) {
    return StartOver(turn, active, pending);
  }

  const bool active_unhealthy = WhyUnhealthy(is, active).has_value();
  if (!wanted && !active_unhealthy) {
    Shift(turn, pending, active);
  } else if (!wanted && !is.Ready(pending) && !Starts(is, pending)) {
    // Neither can take over. This frees the one pending place for a cluster that may.
    turn.DropPending(kUnwanted);
  } else if (HoldsTheLastRoom(is, pending, active)) {
    pending.capacity = 100;
    pending.reason += ", and only it has room to serve";
    turn.Promote(SwitchKind::kUpgrade, /*keep_standby=*/false);
  } else if (Shift(turn, active, pending)) {
    turn.Promote(SwitchKind::kUpgrade, /*keep_standby=*/!active_unhealthy);
  }
}

}  // namespace muster::service
