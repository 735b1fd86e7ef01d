#include "metrics/traffic_history.h"

#include <algorithm>
#include <utility>

namespace muster::metrics {

std::optional<double> Quantile(const protocol::Latencies& latencies, double share) {
  constexpr auto& kBounds = protocol::Latencies::kBoundsMs;
  if (latencies.Count() == 0) return std::nullopt;
  double place = share * static_cast<double>(latencies.Count());
  for (std::size_t i = 0; i < kBounds.size(); ++i) {
    const auto count = static_cast<double>(latencies.counts[i]);
    const double lower = i == 0 ? 0 : kBounds[i - 1];
    if (count > 0 && place <= count) return lower + (kBounds[i] - lower) * place / count;
    place -= count;
  }
  return kBounds.back();
}

void TrafficHistory::Add(const protocol::MeterReport& report) {
  if (report.span > 3 * kStep) return;
  for (const protocol::DeploymentMeter& meter : report.deployments) {
    OpenStep& step = open_[{meter.app, meter.deployment}];
    for (const auto& [kind, latencies] : meter.replies) {
      step.replies += latencies.Count();
      if (kind.status >= 500) step.errors += latencies.Count();
      // How long a WebSocket stayed open is no latency.
      if (kind.method != protocol::kWebSocketMethod) step.latencies += latencies;
    }
  }
}

void TrafficHistory::Advance(Time now, const RequestTotals& totals) {
  const std::int64_t ended = (now - end_) / kStep;
  if (ended <= 0) return;
  end_ += ended * kStep;
  const double seconds = ToSeconds(ended * kStep);
  const std::size_t added = std::min<std::size_t>(ended, kMostSteps);
  steps_ = std::min(steps_ + added, kMostSteps);
  std::erase_if(points_,
                [&](const auto& entry) { return !totals.deployments().contains(entry.first); });
  for (const auto& [key, total] : totals.deployments()) {
    const OpenStep& step = open_[key];
    std::deque<TrafficPoint>& points = points_[key];
    points.insert(points.end(), added,
                  TrafficPoint{.rate = static_cast<double>(step.replies) / seconds,
                               .errors = static_cast<double>(step.errors) / seconds,
                               .p50_ms = Quantile(step.latencies, 0.5),
                               .p99_ms = Quantile(step.latencies, 0.99),
                               .queued = total.queued,
                               .running = total.running});
    while (points.size() > kMostSteps) points.pop_front();
  }
  open_.clear();
}

std::vector<TrafficPoint> TrafficHistory::PointsOf(const DeploymentKey& key) const {
  std::vector<TrafficPoint> points(steps_);
  if (const auto found = points_.find(key); found != points_.end()) {
    std::ranges::copy_backward(found->second, points.end());
  }
  return points;
}

}  // namespace muster::metrics
