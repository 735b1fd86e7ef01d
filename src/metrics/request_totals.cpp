#include "metrics/request_totals.h"

#include <set>
#include <string_view>
#include <utility>

namespace muster::metrics {

void RequestTotals::Add(const std::string& gateway, const protocol::MeterReport& report) {
  for (const protocol::DeploymentMeter& meter : report.deployments) {
    deployments_[{meter.app, meter.deployment}].AddCounts(meter);
  }
  protocol::MeterReport earlier = std::exchange(gateways_[gateway], report);
  if (report.replicas) {
    for (const protocol::ReplicaMeter& meter : *report.replicas) {
      protocol::ReplicaMeter& total = replicas_[meter.replica];
      total.served += meter.served;
      total.failed += meter.failed;
      total.latencies += meter.latencies;
    }
  } else {
    gateways_[gateway].replicas = std::move(earlier.replicas);
  }
  SumPresent();
}

void RequestTotals::Lose(const std::string& gateway) {
  gateways_.erase(gateway);
  SumPresent();
}

void RequestTotals::KeepOnly(const Scene& scene) {
  const Presence presence(scene);
  std::erase_if(deployments_, [&](const auto& entry) { return !presence.Has(entry.first); });
  if (replicas_.empty()) return;
  std::set<std::string_view> living;
  for (const DeploymentScene& deployment : scene.Deployments()) {
    for (const protocol::ReplicaStatus& replica : deployment.status.replicas) {
      living.insert(replica.id);
    }
  }
  std::erase_if(replicas_, [&](const auto& entry) { return !living.contains(entry.first); });
}

void RequestTotals::SumPresent() {
  for (auto& [key, total] : deployments_) total.queued = total.running = 0;
  for (auto& [id, total] : replicas_) total.running = 0;
  for (const auto& [name, report] : gateways_) {
    for (const protocol::DeploymentMeter& meter : report.deployments) {
      const auto total = deployments_.find({meter.app, meter.deployment});
      if (total == deployments_.end()) continue;
      total->second.queued += meter.queued;
      total->second.running += meter.running;
    }
    if (!report.replicas) continue;
    for (const protocol::ReplicaMeter& meter : *report.replicas) {
      const auto total = replicas_.find(meter.replica);
      if (total != replicas_.end()) total->second.running += meter.running;
    }
  }
}

}  // namespace muster::metrics
