#include "metrics/scene.h"

#include <utility>

namespace muster::metrics {

Labels LabelsOf(const DeploymentKey& key) {
  return {{"application", key.app}, {"deployment", key.deployment}};
}

bool Serves(const protocol::ReplicaStatus& replica) {
  return replica.state != protocol::ReplicaState::kStarting &&
         replica.state != protocol::ReplicaState::kStopping;
}

std::vector<DeploymentScene> Scene::Deployments() const {
  std::vector<DeploymentScene> deployments;
  for (const ClusterScene& cluster : clusters) {
    for (const protocol::AppStatus& app : cluster.status->apps) {
      for (const protocol::DeploymentStatus& status : app.deployments) {
        DeploymentKey key{app.submission.config.name, status.target.launch.deployment};
        deployments.push_back({cluster, std::move(key), status});
      }
    }
  }
  return deployments;
}

std::string Scene::RouteOf(const std::string& app) const {
  if (const auto found = routes.find(app); found != routes.end()) return found->second;
  // One that is being deleted keeps its label to the end.
  for (const ClusterScene& cluster : clusters) {
    for (const protocol::AppStatus& status : cluster.status->apps) {
      const spec::AppConfig& config = status.submission.config;
      if (config.name == app) return config.route_prefix.value_or("");
    }
  }
  return {};
}

Presence::Presence(const Scene& scene) {
  for (const auto& [app, route] : scene.routes) unlisted_apps_.insert(app);
  for (const DeploymentScene& deployment : scene.Deployments()) {
    listed_.insert(deployment.key);
    unlisted_apps_.erase(deployment.key.app);
  }
}

bool Presence::Has(const DeploymentKey& key) const {
  return key == DeploymentKey() || listed_.contains(key) || unlisted_apps_.contains(key.app);
}

}  // namespace muster::metrics
