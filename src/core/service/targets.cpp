#include "service/targets.h"

namespace muster::service {
namespace {

// A controller takes an external count as it is, so the cluster's share is applied here.
int ShareOf(int replicas, int percent) {
  return static_cast<int>((std::int64_t{replicas} * percent + 99) / 100);
}

}  // namespace

protocol::Split SplitOf(const Fleet& fleet) {
  protocol::Split split{.pending_percent = fleet.pending_percent};
  for (const ClusterRecord& cluster : fleet.clusters) {
    if (cluster.role == Role::kActive) split.active = cluster.id;
    if (cluster.role == Role::kPending) split.pending = cluster.id;
    if (cluster.Leaving()) split.retiring.push_back(cluster.id);
  }
  return split;
}

int TrafficPercentOf(const Fleet& fleet, const ClusterRecord& cluster) {
  if (cluster.Leaving()) return 0;
  return cluster.role == Role::kPending ? fleet.pending_percent : 100 - fleet.pending_percent;
}

bool MayStillServeKept(const ClusterRecord& cluster) {
  return cluster.kept && (!cluster.Leaving() || cluster.retirement.standby);
}

Workload WorkloadOf(const ServiceRecord& record) {
  return {.revision = record.revision,
          .apps = record.intent.apps,
          .target_capacity = record.intent.target_capacity,
          .scales = record.intent.scales};
}

protocol::Target TargetOf(const ServiceRecord& record, const ClusterRecord& cluster) {
  protocol::Target target{.revision = RevisionOf(record, cluster),
                          .capacity = CapacityOf(record, cluster)};
  if (cluster.role >= Role::kEmptying) return target;
  target.apps = cluster.kept ? cluster.kept->apps : record.intent.apps;
  target.scales = cluster.kept ? cluster.kept->scales : record.intent.scales;
  for (spec::Submission& app : target.apps) {
    app.code.env_vars.insert(cluster.config.env_vars.begin(), cluster.config.env_vars.end());
  }
  target.floors = cluster.loads;
  for (auto* counts : {&target.scales, &target.floors}) {
    for (protocol::Scale& count : *counts)
      count.replicas = ShareOf(count.replicas, cluster.capacity);
  }
  return target;
}

std::int64_t RevisionOf(const ServiceRecord& record, const ClusterRecord& cluster) {
  return cluster.kept ? cluster.kept->revision : record.revision;
}

std::optional<double> CapacityOf(const ServiceRecord& record, const ClusterRecord& cluster) {
  const auto& asked = cluster.kept ? cluster.kept->target_capacity : record.intent.target_capacity;
  if (cluster.capacity == 100) return asked;
  return asked.value_or(100) * cluster.capacity / 100;
}

const ClusterRecord* ClusterWithLatestConfig(const Fleet& fleet) {
  const ClusterRecord* active = fleet.Find(Role::kActive);
  const ClusterRecord* pending = fleet.Find(Role::kPending);
  return pending != nullptr && !pending->kept && active->kept ? pending : active;
}

}  // namespace muster::service
