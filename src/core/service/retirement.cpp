#include "service/retirement.h"

#include <algorithm>

#include <fmt/core.h>

namespace muster::service {
namespace {

constexpr Duration kEmptyingMargin = std::chrono::seconds(10);

// The deletion delay is a courtesy, and yields to whatever it would hold up.
bool InTheWay(const Situation& is) {
  return is.options().suspend || is.Crowded() ||
         std::ranges::any_of(is.fleet.clusters, [&](const ClusterRecord& cluster) {
           return !cluster.Leaving() && is.WaitsForRoom(cluster);
         });
}

void AwaitIdleness(Turn& turn, ClusterRecord& cluster) {
  const Situation& is = turn.is;
  Retirement& retirement = cluster.retirement;
  const std::optional<std::int64_t> requests = RequestsLeft(is, cluster);
  if (!requests) return;
  if (*requests > 0) {
    if (!retirement.deadline) retirement.deadline = is.now + cluster.grace;
    if (!turn.Reached(*retirement.deadline)) return;
  }
  if (retirement.lingers && !InTheWay(is) &&
      !turn.Reached(retirement.since + is.options().deletion_delay)) {
    return;
  }
  cluster.role = Role::kEmptying;
  retirement.standby = false;
  retirement.deadline = is.now + TimeToEmpty(cluster);
}

void AwaitEmptiness(Turn& turn, ClusterRecord& cluster) {
  const Watch& watch = turn.is.memory.Of(cluster);
  if (watch.seen && watch.seen->apps.empty()) {
    cluster.role = Role::kDeleting;
  } else if (watch.fault || turn.Reached(*cluster.retirement.deadline)) {
    cluster.role = Role::kDeleting;
    turn.Announce(Severity::kWarning, "cluster_forced",
                  fmt::format("Deleting cluster {} by force, without its controller: {}.",
                              cluster.id, watch.fault.value_or("it took too long")));
  }
}

}  // namespace

void AdvanceRetirements(Turn& turn) {
  for (ClusterRecord& cluster : turn.fleet.clusters) {
    if (cluster.role == Role::kRetiring) AwaitIdleness(turn, cluster);
    if (cluster.role == Role::kEmptying) AwaitEmptiness(turn, cluster);
    if (!turn.is.memory.Of(cluster).deleted) continue;
    turn.Announce(Severity::kInfo, "cluster_deleted",
                  fmt::format("Cluster {} is gone.", cluster.id));
  }
  std::erase_if(turn.fleet.clusters,
                [&](const ClusterRecord& cluster) { return turn.is.memory.Of(cluster).deleted; });
}

std::optional<std::int64_t> RequestsLeft(const Situation& is, const ClusterRecord& cluster) {
  const std::optional<protocol::TrafficReport>& report = is.memory.report;
  if (!report || std::ranges::count(report->split.retiring, cluster.id) == 0) return std::nullopt;
  const auto found =
      std::ranges::find(report->clusters, cluster.id, &protocol::ClusterTraffic::cluster);
  return found == report->clusters.end() ? 0 : found->ongoing;
}

// One grace time for the requests, and one for the process.
Duration TimeToEmpty(const ClusterRecord& cluster) { return 2 * cluster.grace + kEmptyingMargin; }

}  // namespace muster::service
