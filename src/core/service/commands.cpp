#include "service/commands.h"

#include <algorithm>
#include <utility>

#include "service/health.h"
#include "service/retirement.h"
#include "service/targets.h"

namespace muster::service {
namespace {

// Bounds the cost of following a cluster that changes all the time.
constexpr Duration kStatusPause{20};
constexpr Duration kRetryPause{250};
constexpr Duration kReportPeriod{250};
constexpr Duration kDeletionRetry = std::chrono::seconds(5);

using Commands = std::vector<Command>;

// Whether a rule waits on what the gateway counts.
bool TrafficMatters(const Situation& is) {
  return is.fleet.pending_percent > 0 ||
         std::ranges::any_of(is.fleet.clusters, [&](const ClusterRecord& cluster) {
           return cluster.retirement.standby ||
                  (cluster.role == Role::kRetiring && RequestsLeft(is, cluster) != 0);
         });
}

void TellGateway(Turn& turn, Memory& memory, Commands& commands) {
  const protocol::Split split = SplitOf(turn.fleet);
  if (split != memory.split) {
    memory.split = split;
    memory.report.reset();
    for (auto& [id, watch] : memory.watches) watch.recent = {};
  } else if (memory.split_asked || (memory.report && !TrafficMatters(turn.is)) ||
             !turn.Reached(memory.reported_at + kReportPeriod)) {
    return;
  }
  memory.split_asked = true;
  commands.emplace_back(SendSplit{split});
}

void TellController(const Situation& is, const ClusterRecord& cluster, Watch& watch,
                    Commands& commands) {
  const std::optional<Stopping>& stopping = is.memory.stopping;
  const Stamp stamp{.revision = is.stored.revision,
                    .capacity = cluster.capacity,
                    .loads = cluster.loads,
                    .emptying = cluster.role == Role::kEmptying,
                    .stopping = stopping.has_value()};
  if (!watch.told) commands.emplace_back(RunController{cluster.id});
  if (std::exchange(watch.told, stamp) == stamp) return;
  protocol::Target target = TargetOf(is.stored, cluster);
  if (stopping && stopping->forget) target = {.revision = target.revision};
  target.suspended = stopping && !stopping->forget;
  commands.emplace_back(SendTarget{cluster.id, std::move(target)});
  watch.told_since_asked = true;
  watch.up_to_date = false;
}

std::optional<Time> NextQuestion(const Situation& is, const ClusterRecord& cluster,
                                 const Watch& watch) {
  if (watch.asked_at) return std::nullopt;
  if (!watch.replied_at) return is.now;
  if (watch.fault) return *watch.replied_at + kRetryPause;
  const std::optional<Time> checkup = NextCheckup(is, cluster);
  if (watch.up_to_date && !watch.changed) return checkup;
  return std::min(checkup.value_or(Time::max()), *watch.replied_at + kStatusPause);
}

void AskController(Turn& turn, const ClusterRecord& cluster, Watch& watch, Commands& commands) {
  const std::optional<Time> due = NextQuestion(turn.is, cluster, watch);
  if (!due || !turn.Reached(*due)) return;
  watch.asked_at = turn.is.now;
  if (!watch.silent_since) watch.silent_since = turn.is.now;
  watch.told_since_asked = false;
  watch.changed = false;
  commands.emplace_back(AskStatus{cluster.id});
}

void Delete(Turn& turn, const ClusterRecord& cluster, Watch& watch, Commands& commands) {
  if (watch.deleted) return;
  if (!watch.deletion_asked_at || turn.is.now >= *watch.deletion_asked_at + kDeletionRetry) {
    watch.deletion_asked_at = turn.is.now;
    commands.emplace_back(DeleteCluster{cluster.id});
  }
  turn.Reached(*watch.deletion_asked_at + kDeletionRetry);
}

bool HasStopped(Turn& turn, const ClusterRecord& cluster, Time since) {
  const Watch& watch = turn.is.memory.Of(cluster);
  if (cluster.role == Role::kDeleting) return true;
  if (watch.fault ? watch.replied_at > since : watch.up_to_date && !watch.seen->has_replicas) {
    return true;
  }
  return turn.Reached(since + TimeToEmpty(cluster));
}

}  // namespace

std::vector<Command> IssueCommands(Turn& turn, Memory& memory) {
  Commands commands;
  memory.Track(turn.fleet);
  TellGateway(turn, memory, commands);
  for (const ClusterRecord& cluster : turn.fleet.clusters) {
    Watch& watch = memory.watches.at(cluster.id);
    if (cluster.role == Role::kDeleting) {
      Delete(turn, cluster, watch, commands);
      continue;
    }
    TellController(turn.is, cluster, watch, commands);
    AskController(turn, cluster, watch, commands);
    if (!cluster.Leaving()) WatchSilence(turn, cluster);
  }
  for (protocol::Event& event : turn.events) commands.emplace_back(std::move(event));
  if (memory.stopping && std::ranges::all_of(turn.fleet.clusters, [&](const auto& cluster) {
        return HasStopped(turn, cluster, memory.stopping->since);
      })) {
    memory.stopping->torn_down = true;
    commands.emplace_back(TearDown{});
  }
  return commands;
}

}  // namespace muster::service
