#include "pod_operator/traffic_round.h"

#include <algorithm>
#include <utility>

namespace muster::service {

void TrafficRound::Begin(protocol::Split split) {
  asked_ = std::move(split);
  confirmations_.clear();
}

void TrafficRound::Note(const std::string& gateway, const protocol::TrafficReport& report) {
  for (const protocol::ClusterTraffic& traffic : report.clusters) {
    unreported_[traffic.cluster].replies += traffic.replies;
    unreported_[traffic.cluster].server_errors += traffic.server_errors;
  }
  if (report.split == asked_) {
    confirmations_[gateway] = report;
  } else {
    confirmations_.erase(gateway);
  }
}

std::optional<protocol::TrafficReport> TrafficRound::Conclude(const std::set<std::string>& live) {
  const auto has_confirmed = [&](const std::string& name) { return confirmations_.contains(name); };
  if (!asked_ || !std::ranges::all_of(live, has_confirmed)) return std::nullopt;
  protocol::TrafficReport sum{.split = *std::exchange(asked_, std::nullopt)};
  auto counts = std::exchange(unreported_, {});
  for (const auto& [gateway, report] : confirmations_) {
    for (const auto& traffic : report.clusters) counts[traffic.cluster].ongoing += traffic.ongoing;
  }
  std::vector<ClusterId> named = sum.split.retiring;
  named.insert(named.begin(), {sum.split.active, sum.split.pending});
  for (const ClusterId& cluster : named) {
    if (!cluster.empty()) sum.clusters.emplace_back(counts[cluster]).cluster = cluster;
  }
  return sum;
}

}  // namespace muster::service
