#include "operator/first_deployment.h"

#include <algorithm>

namespace muster::service {
namespace {

// An application at zero replicas is deployed too.
bool Serves(const protocol::AppStatus& app) {
  if (app.state == protocol::AppState::kRunning) return true;
  return !app.deployments.empty() &&
         std::ranges::any_of(app.deployments.front().replicas, [](const auto& replica) {
           return replica.state == protocol::ReplicaState::kRunning;
         });
}

bool Failed(const protocol::AppStatus& app) {
  return app.state == protocol::AppState::kDeployFailed;
}

}  // namespace

FirstDeployment JudgeFirstDeployment(const protocol::ClusterStatus& status, std::int64_t revision) {
  if (status.revision < revision) return FirstDeployment::kPending;
  if (status.revision > revision || status.apps.empty() ||
      std::ranges::any_of(status.apps, Serves)) {
    return FirstDeployment::kOver;
  }
  return std::ranges::all_of(status.apps, Failed) ? FirstDeployment::kFailed
                                                  : FirstDeployment::kPending;
}

}  // namespace muster::service
