#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "metrics/families.h"
#include "protocol/event_tally.h"

namespace muster::metrics {
namespace {

using protocol::ReplicaState;

constexpr Family kAppStatus{"ray_serve_application_status",
                            "1 deploy failed, 2 unhealthy, 4 deleting, 5 deploying, 6 running."};
constexpr Family kDeploymentStatus{
    "ray_serve_deployment_status",
    "1 deploy failed, 2 unhealthy, 3 updating, 4 upscaling, 5 downscaling, 6 healthy."};
constexpr Family kAutoscalingTarget{"ray_serve_autoscaling_target_replicas",
                                    "The replicas that autoscaling has decided on."};
constexpr Family kAutoscalingDesired{"ray_serve_autoscaling_desired_replicas",
                                     "The replicas that the load calls for, within no bounds."};
constexpr Family kAutoscalingLoad{"ray_serve_autoscaling_total_requests",
                                  "The ongoing requests that autoscaling goes by."};
constexpr Family kReplicaHealthy{"ray_serve_deployment_replica_healthy",
                                 "1 while a replica serves, and 0 while it stops."};
constexpr Family kReplicaStarts{"ray_serve_deployment_replica_starts_total",
                                "1 for a replica that has been launched."};
constexpr Family kFailedChecks{"ray_serve_health_check_failures_total",
                               "A replica's health checks that failed or timed out."};
constexpr Family kStartups{"ray_serve_replica_startup_latency_ms",
                           "From the wish for a replica until it serves."};
constexpr Family kShutdowns{"ray_serve_replica_shutdown_duration_ms",
                            "From a replica's leaving the routes until its room is free."};

constexpr Family kReplicas{"muster_replicas", "Replicas, by state."};
constexpr Family kTargetReplicas{"muster_target_replicas", "The replicas that there should be."};
constexpr Family kWaitingReplicas{"muster_replicas_waiting_for_room",
                                  "Replicas that have no node yet."};
constexpr Family kVacantRanks{"muster_vacant_ranks", "Ranks below the target that nothing serves."};
constexpr Family kGangs{"muster_gangs", "Gangs, by state."};
constexpr Family kRank{"muster_replica_rank",
                       "A replica's rank. The labels give its node and gang."};
constexpr Family kReplicaFailures{"muster_replica_failures_total",
                                  "Replicas, or gangs, that died or turned unhealthy."};
constexpr Family kStartFailures{"muster_replica_start_failures_total",
                                "Replicas, or gangs, that failed to start."};
constexpr Family kMemoryKills{"muster_replica_out_of_memory_kills_total",
                              "The failures in which a replica was killed for want of memory."};

// Ray numbers them from 1, in these orders.
constexpr auto kAppStateOrder = std::to_array<std::string_view>(
    {"DEPLOY_FAILED", "UNHEALTHY", "NOT_STARTED", "DELETING", "DEPLOYING", "RUNNING"});
constexpr auto kDeploymentStateOrder = std::to_array<std::string_view>(
    {"DEPLOY_FAILED", "UNHEALTHY", "UPDATING", "UPSCALING", "DOWNSCALING", "HEALTHY"});

template <typename State>
double NumberOf(State state, std::span<const std::string_view> order) {
  return static_cast<double>(std::ranges::find(order, protocol::RayName(state)) - order.begin() +
                             1);
}

// Ray's gauges name no cluster, so they tell of the active one.
void AddRayStatuses(const protocol::AppStatus& app, Exposition& out) {
  const std::string& name = app.submission.config.name;
  out.Gauge(kAppStatus, {{"application", name}}, NumberOf(app.state, kAppStateOrder));
  for (const protocol::DeploymentStatus& deployment : app.deployments) {
    const Labels labels = LabelsOf({name, deployment.target.launch.deployment});
    out.Gauge(kDeploymentStatus, labels, NumberOf(deployment.state, kDeploymentStateOrder));
    if (!deployment.target.policy.autoscaling) continue;
    out.Gauge(kAutoscalingTarget, labels, deployment.target_replicas);
    out.Gauge(kAutoscalingDesired, labels,
              deployment.desired_replicas.value_or(deployment.target_replicas));
    out.Gauge(kAutoscalingLoad, labels, deployment.load.value_or(0));
  }
}

void AddReplicaStatus(const DeploymentScene& deployment, const protocol::ReplicaStatus& replica,
                      Exposition& out) {
  const Labels labels = LabelsOf(deployment.key).With({{"replica", replica.id}});
  const Labels place = labels.With({{"node", replica.node}, {"gang_id", replica.gang_id}});
  out.Gauge(kRank, place.With({{"cluster_id", deployment.cluster.overview.id}}), replica.rank);
  const bool started = replica.state != ReplicaState::kStarting;
  if (started || replica.pid != 0) out.Counter(kReplicaStarts, labels, 1);
  if (!started) return;
  out.Gauge(kReplicaHealthy, labels, Serves(replica) ? 1 : 0);
  out.Counter(kFailedChecks, labels, replica.failed_checks_ever);
}

void AddReplicaCounts(const protocol::DeploymentStatus& status, const Labels& labels,
                      Exposition& out) {
  const auto count = [&](const auto& is_counted) {
    return static_cast<double>(std::ranges::count_if(status.replicas, is_counted));
  };
  for (const ReplicaState state :
       {ReplicaState::kStarting, ReplicaState::kUpdating, ReplicaState::kRunning,
        ReplicaState::kPendingMigration, ReplicaState::kStopping}) {
    out.Gauge(kReplicas, labels.With({{"state", protocol::RayName(state)}}),
              count([&](const auto& replica) { return replica.state == state; }));
  }
  out.Gauge(kTargetReplicas, labels, status.target_replicas);
  out.Gauge(kWaitingReplicas, labels, count([](const auto& replica) {
              return replica.state == ReplicaState::kStarting && replica.node.empty();
            }));
  std::set<int> served;
  for (const protocol::ReplicaStatus& replica : status.replicas) {
    if (Serves(replica) && replica.rank < status.target_replicas) served.insert(replica.rank);
  }
  out.Gauge(kVacantRanks, labels, status.target_replicas - static_cast<int>(served.size()));
}

void AddGangCounts(const protocol::DeploymentStatus& status, const Labels& labels,
                   Exposition& out) {
  std::map<Epoch, std::string_view> states;
  for (const protocol::ReplicaStatus& replica : status.replicas) {
    std::string_view& state = states.try_emplace(replica.epoch, "RUNNING").first->second;
    if (replica.state == ReplicaState::kStopping) state = "STOPPING";
    if (replica.state == ReplicaState::kStarting) state = "STARTING";
  }
  for (const std::string_view state : {"STARTING", "RUNNING", "STOPPING"}) {
    const auto gangs =
        std::ranges::count_if(states, [&](const auto& gang) { return gang.second == state; });
    out.Gauge(kGangs, labels.With({{"state", state}}), static_cast<double>(gangs));
  }
}

void AddTimings(const Family& family, const Labels& labels, const protocol::Timings& timings,
                Exposition& out) {
  std::vector<Bucket> buckets;
  std::int64_t count = 0;
  for (std::size_t i = 0; const std::int64_t bound : protocol::Timings::kBoundsMs) {
    count += timings.counts[i++];
    buckets.push_back({static_cast<double>(bound), count});
  }
  out.Histogram(family, labels, buckets, count + timings.counts.back(),
                static_cast<double>(timings.total.count()));
}

void AddDeploymentTotals(const DeploymentKey& key, const ControlTotals& totals, Exposition& out) {
  const Labels labels = LabelsOf(key);
  AddTimings(kStartups, labels, totals.TimingsOf(ControlTotals::Phase::kStartup, key), out);
  AddTimings(kShutdowns, labels, totals.TimingsOf(ControlTotals::Phase::kShutdown, key), out);
  out.Counter(kReplicaFailures, labels, totals.CountOf("replica_failed", key));
  out.Counter(kStartFailures, labels, totals.CountOf("start_failed", key));
  out.Counter(kMemoryKills, labels, totals.CountOf(protocol::kOutOfMemoryKind, key));
}

}  // namespace

void AddDeploymentFamilies(const Scene& scene, const ControlTotals& totals, Exposition& out) {
  for (const ClusterScene& cluster : scene.clusters) {
    if (cluster.overview.role != service::Role::kActive) continue;
    for (const protocol::AppStatus& app : cluster.status->apps) AddRayStatuses(app, out);
  }
  for (const DeploymentScene& deployment : scene.Deployments()) {
    const protocol::DeploymentStatus& status = deployment.status;
    const Labels labels = ClusterLabels(deployment.cluster, LabelsOf(deployment.key));
    AddReplicaCounts(status, labels, out);
    if (status.target.launch.gang) AddGangCounts(status, labels, out);
    for (const auto& replica : status.replicas) AddReplicaStatus(deployment, replica, out);
  }
  const Presence presence(scene);
  for (const DeploymentKey& key : presence.listed()) AddDeploymentTotals(key, totals, out);
}

}  // namespace muster::metrics
