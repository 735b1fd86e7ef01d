// The service as the operator knows it at one moment.
#pragma once

#include <compare>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "metrics/exposition.h"
#include "protocol/status.h"
#include "service/overview.h"

namespace muster::metrics {

// It means the same deployment in every cluster. Both are empty for requests that found no route.
struct DeploymentKey {
  std::string app;
  std::string deployment;

  auto operator<=>(const DeploymentKey&) const = default;
};

[[nodiscard]] Labels LabelsOf(const DeploymentKey& key);

// Whether it has started, and is not stopping.
[[nodiscard]] bool Serves(const protocol::ReplicaStatus& replica);

struct ClusterScene {
  service::ClusterOverview overview;
  std::shared_ptr<const protocol::ClusterStatus> status;  // The last that it gave. Never null.
  bool controller_answers = false;
};

struct DeploymentScene {
  const ClusterScene& cluster;
  DeploymentKey key;
  const protocol::DeploymentStatus& status;
};

struct Scene {
  // Each cluster's, in the order of the clusters.
  [[nodiscard]] std::vector<DeploymentScene> Deployments() const;

  // The route prefix of an application, or empty.
  [[nodiscard]] std::string RouteOf(const std::string& app) const;

  service::Overview overview;
  std::vector<ClusterScene> clusters;
  std::map<std::string, std::string> routes;  // Of every application in the config.
  protocol::EventTally tally;                 // The operator's own events.
};

// Which deployments' counts are worth keeping. Those of a configured application are, while no
// cluster says what its deployments are: so counts outlast a suspension, or a silent controller.
class Presence {
 public:
  explicit Presence(const Scene& scene);

  [[nodiscard]] bool Has(const DeploymentKey& key) const;
  [[nodiscard]] const std::set<DeploymentKey>& listed() const { return listed_; }

 private:
  std::set<DeploymentKey> listed_;
  std::set<std::string> unlisted_apps_;
};

}  // namespace muster::metrics
