#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"
#include "metrics/families.h"

namespace muster::metrics {
namespace {

constexpr Family kBuild{"muster_build_info", "1, with the operator's version."};
constexpr Family kRevision{"muster_config_revision", "The revision of the config in force."};
constexpr Family kCondition{"muster_condition", "1 while a condition of the service holds."};
constexpr Family kAttempts{"muster_failover_attempts", "Attempts since the service was last well."};
constexpr Family kMostAttempts{"muster_failover_attempts_limit", "The attempts that are allowed."};

constexpr Family kClusterReady{"muster_cluster_ready", "1 if a cluster could take the traffic."};
constexpr Family kTraffic{"muster_cluster_traffic_ratio", "A cluster's share of new requests."};
constexpr Family kCapacity{"muster_cluster_capacity_ratio", "The share of replicas that it runs."};
constexpr Family kControllerUp{"muster_controller_up", "1 if a cluster's controller answers."};
constexpr Family kTimerElapsed{"muster_health_timer_elapsed_seconds",
                               "How long an application, or else the controller, has been unwell."};
constexpr Family kTimerLimit{"muster_health_timer_limit_seconds",
                             "The time after which its cluster is replaced."};
constexpr Family kConcerns{"muster_concerns", "What `muster explain` has to say of a cluster."};
constexpr Family kWorkers{"muster_task_workers", "Workers for tasks and actors, by state."};
constexpr Family kWaitingTasks{"muster_tasks_waiting", "Tasks that wait for a worker."};

// With what each counts.
constexpr auto kServiceCounters = std::to_array<std::pair<Family, std::string_view>>({
    {{"muster_failovers_total", "Clusters that were begun to replace an unhealthy one."},
     "failover_started"},
    {{"muster_cluster_switches_total", "Times that a cluster took over from another."},
     "cluster_switched"},
    {{"muster_upgrade_failures_total", "Upgrades to a new cluster that were given up."},
     "upgrade_failed"},
    {{"muster_controller_recoveries_total", "Controllers that took over from an earlier one."},
     "recovered"},
    {{"muster_task_retries_total", "Tasks that were run again."}, ControlTotals::kTaskRetries},
    {{"muster_actor_restarts_total", "Actors that were restarted."}, ControlTotals::kActorRestarts},
});

template <typename Enum>
std::string WordFor(Enum value) {
  return ConstantToSnakeCase(boost::describe::enum_to_string(value, ""));
}

void AddConcerns(const protocol::ClusterStatus& status, const Labels& labels, Exposition& out) {
  std::map<std::tuple<DeploymentKey, std::string, Severity>, int> counts;
  for (const protocol::Concern& concern : status.concerns) {
    ++counts[{{concern.app, concern.deployment}, concern.kind, concern.severity}];
  }
  for (const auto& [names, count] : counts) {
    const auto& [key, kind, severity] = names;
    // Alerts have a label `severity` of their own.
    out.Gauge(kConcerns,
              labels.With({{"application", key.app},
                           {"deployment", key.deployment},
                           {"kind", kind},
                           {"level", WordFor(severity)}}),
              count);
  }
}

void AddTasks(const protocol::TaskSummary& tasks, const Labels& labels, Exposition& out) {
  out.Gauge(kWorkers, labels.With({{"state", "busy"}}), tasks.busy_workers);
  out.Gauge(kWorkers, labels.With({{"state", "idle"}}), tasks.idle_workers);
  std::int64_t waiting = 0;
  for (const protocol::TaskCount& each : tasks.waiting) waiting += each.count;
  out.Gauge(kWaitingTasks, labels, static_cast<double>(waiting));
}

void AddCluster(const ClusterScene& cluster, Exposition& out) {
  const service::ClusterOverview& overview = cluster.overview;
  const Labels labels = ClusterLabels(cluster);
  out.Gauge(kClusterReady, labels, overview.ready ? 1 : 0);
  out.Gauge(kTraffic, labels, overview.traffic_percent / 100.0);
  out.Gauge(kCapacity, labels, overview.capacity_percent / 100.0);
  out.Gauge(kControllerUp, labels, cluster.controller_answers ? 1 : 0);
  for (const service::HealthTimer& timer : overview.timers) {
    const Labels of_timer = labels.With({{"application", timer.app.value_or("")}});
    out.Gauge(kTimerElapsed, of_timer, ToSeconds(timer.elapsed));
    out.Gauge(kTimerLimit, of_timer, ToSeconds(timer.limit));
  }
  AddConcerns(*cluster.status, labels, out);
  AddTasks(cluster.status->tasks, labels, out);
}

}  // namespace

Labels ClusterLabels(const ClusterScene& cluster, const Labels& others) {
  return others.With(
      {{"cluster_id", cluster.overview.id}, {"role", WordFor(cluster.overview.role)}});
}

void AddClusterFamilies(const Scene& scene, const ControlTotals& totals, Exposition& out) {
  const service::Overview& overview = scene.overview;
  out.Gauge(kBuild, {{"version", Version()}}, 1);
  out.Gauge(kRevision, {}, static_cast<double>(overview.revision));
  out.Gauge(kAttempts, {}, overview.failover_attempts);
  out.Gauge(kMostAttempts, {}, overview.max_failover_attempts);
  for (const service::Condition& condition : overview.conditions) {
    out.Gauge(kCondition, {{"type", condition.type}}, condition.holds ? 1 : 0);
  }
  for (const auto& [family, kind] : kServiceCounters) out.Counter(family, {}, totals.CountOf(kind));
  for (const ClusterScene& cluster : scene.clusters) AddCluster(cluster, out);
}

}  // namespace muster::metrics
