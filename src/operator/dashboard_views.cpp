#include "operator/dashboard_views.h"

#include <tuple>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include "operator/api_views.h"

namespace muster::service {
namespace {

// Moves the replicas out of `view`.
page::Roster TakeRoster(api::Status& view) {
  page::Roster roster;
  view.applications.clear();
  std::size_t hash = 0;
  for (api::Cluster& cluster : view.clusters) {
    for (auto& [app, application] : cluster.applications) {
      for (auto& [name, deployment] : application.deployments) {
        for (const api::Replica& replica : deployment.replicas) {
          boost::hash_combine(
              hash, std::tie(replica.replica_id, replica.state, replica.rank, replica.node,
                             replica.pid, replica.outdated, replica.waiting, replica.gang_id));
        }
        roster.groups.push_back({cluster.id, app, name, std::exchange(deployment.replicas, {})});
      }
    }
  }
  roster.version = std::to_string(hash);
  return roster;
}

page::Headcount HeadcountOf(const ClusterId& cluster, const protocol::AppStatus& app,
                            const protocol::DeploymentStatus& deployment) {
  page::Headcount count{.cluster = cluster,
                        .app = app.submission.config.name,
                        .deployment = deployment.target.launch.deployment,
                        .gang_size = deployment.target.launch.GangSize(),
                        .autoscales = deployment.target.policy.autoscaling.has_value()};
  for (const protocol::ReplicaStatus& replica : deployment.replicas) {
    ++count.states[RayName(replica.state)];
  }
  return count;
}

}  // namespace

page::Summary SummaryOf(const ServiceStatus& status, Time now) {
  page::Summary summary{.time = ViewOf(now), .status = ViewOf(status)};
  summary.roster_version = TakeRoster(summary.status).version;
  for (const auto& [cluster, report] : status.controllers) {
    for (const protocol::AppStatus& app : report.status->apps) {
      for (const protocol::DeploymentStatus& deployment : app.deployments) {
        summary.headcounts.push_back(HeadcountOf(cluster, app, deployment));
      }
    }
  }
  return summary;
}

page::Roster RosterOf(const ServiceStatus& status) {
  api::Status view = ViewOf(status);
  return TakeRoster(view);
}

}  // namespace muster::service
