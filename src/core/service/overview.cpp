#include "service/overview.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "base/text.h"
#include "service/concerns.h"
#include "service/conditions.h"
#include "service/health.h"
#include "service/retirement.h"
#include "service/targets.h"

namespace muster::service {
namespace {

std::string WhyStillThere(const Situation& is, const ClusterRecord& cluster) {
  if (cluster.role == Role::kDeleting) return "It is being deleted.";
  if (cluster.role == Role::kEmptying) return "Its replicas are stopping.";
  const std::optional<std::int64_t> requests = RequestsLeft(is, cluster);
  if (!requests) return "It waits for the gateway to confirm that it gets no new requests.";
  const auto left = [&](Time time) {
    return InSeconds(std::chrono::ceil<std::chrono::seconds>(std::max(time, is.now) - is.now));
  };
  if (const auto& deadline = cluster.retirement.deadline; *requests > 0 && deadline > is.now) {
    return fmt::format("It waits for {} to end, for at most {} more.", Count(*requests, "request"),
                       left(*deadline));
  }
  return fmt::format("Its deletion delay ends in {}.",
                     left(cluster.retirement.since + is.options().deletion_delay));
}

ClusterOverview OverviewOf(const Situation& is, const ClusterRecord& cluster) {
  const bool leaving = cluster.Leaving();
  return {.id = cluster.id,
          .role = cluster.role,
          .purpose = cluster.purpose,
          .created_at = cluster.created_at,
          .revision = RevisionOf(is.stored, cluster),
          .capacity_percent = cluster.role >= Role::kEmptying ? 0 : cluster.capacity,
          .traffic_percent = TrafficPercentOf(is.fleet, cluster),
          .ready = cluster.role < Role::kEmptying && is.Ready(cluster),
          .message = leaving ? WhyStillThere(is, cluster) : WhyNotReady(is, cluster),
          .timers = leaving ? std::vector<HealthTimer>() : TimersOf(is, cluster)};
}

}  // namespace

std::string WhyNotReady(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  if (watch.fault) return fmt::format("Its controller gives no status: {}.", *watch.fault);
  if (!is.Current(cluster)) return "Its controller has yet to answer.";
  if (watch.seen->apps.empty()) return "It has no application.";
  std::string message;
  for (const auto& [name, app] : watch.seen->apps) {
    if (app.state == protocol::AppState::kRunning) continue;
    message += fmt::format("{}Application '{}' ", message.empty() ? "" : "\n", name);
    message += app.waits_for_room ? "waits for room." : "is " + protocol::RayName(app.state) + ".";
    if (!app.message.empty()) message += " " + app.message;
  }
  return message;
}

Overview OverviewOf(const Situation& is) {
  Overview overview{.revision = is.stored.revision,
                    .conditions = ConditionsOf(is),
                    .failover_attempts = is.fleet.failover_attempts,
                    .max_failover_attempts = is.options().max_failover_attempts,
                    .switches = is.fleet.switches};
  for (const ClusterRecord& cluster : is.fleet.clusters) {
    overview.clusters.push_back(OverviewOf(is, cluster));
  }
  std::ranges::sort(overview.clusters, {}, [](const ClusterOverview& cluster) {
    return std::tie(cluster.role, cluster.created_at, cluster.id);
  });
  overview.concerns = ConcernsOf(is, overview);
  return overview;
}

}  // namespace muster::service
