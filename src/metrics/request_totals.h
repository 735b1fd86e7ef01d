// The sums of all gateways' reports since the operator began.
#pragma once

#include <map>
#include <string>

#include "metrics/scene.h"
#include "protocol/meters.h"

namespace muster::metrics {

class RequestTotals {
 public:
  // Its counts are added. What it says of the present replaces that gateway's last word.
  void Add(const std::string& gateway, const protocol::MeterReport& report);

  // It is gone, or out of reach, so it is taken to have no requests. Its counts stay.
  void Lose(const std::string& gateway);

  // Drops the deployments and replicas that are gone.
  void KeepOnly(const Scene& scene);

  [[nodiscard]] const std::map<DeploymentKey, protocol::DeploymentMeter>& deployments() const {
    return deployments_;
  }
  [[nodiscard]] const std::map<ReplicaId, protocol::ReplicaMeter>& replicas() const {
    return replicas_;
  }

  // The latest report of each gateway that is not lost, with the latest replicas that it listed.
  [[nodiscard]] const std::map<std::string, protocol::MeterReport>& gateways() const {
    return gateways_;
  }

 private:
  void SumPresent();

  std::map<DeploymentKey, protocol::DeploymentMeter> deployments_;
  std::map<ReplicaId, protocol::ReplicaMeter> replicas_;
  std::map<std::string, protocol::MeterReport> gateways_;
};

}  // namespace muster::metrics
