// Each deployment's last quarter of an hour, in steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "metrics/request_totals.h"

namespace muster::metrics {

struct TrafficPoint {
  double rate = 0;    // Replies a second.
  double errors = 0;  // Those with a status from 500 on.
  std::optional<double> p50_ms;
  std::optional<double> p99_ms;
  int queued = 0;  // At the step's end, as is the next.
  int running = 0;

  bool operator==(const TrafficPoint&) const = default;
};

// Interpolates within a bucket. Empty if there are no values.
[[nodiscard]] std::optional<double> Quantile(const protocol::Latencies& latencies, double share);

class TrafficHistory {
 public:
  static constexpr Duration kStep = std::chrono::seconds(5);
  static constexpr std::size_t kMostSteps = 180;

  explicit TrafficHistory(Time now) : end_(now) {}

  // To the step that is open. A report that covers a long time, as a new operator's first does,
  // would make a false peak, and is left out.
  void Add(const protocol::MeterReport& report);

  // Closes every step that has ended by `now`; if that is several, they share the counts. Forgets
  // the deployments that `totals` does not have.
  void Advance(Time now, const RequestTotals& totals);

  // Oldest first, and as many for each deployment, known or not.
  [[nodiscard]] std::vector<TrafficPoint> PointsOf(const DeploymentKey& key) const;

  // Of the last step that is closed.
  [[nodiscard]] Time end() const { return end_; }

 private:
  struct OpenStep {
    std::int64_t replies = 0;
    std::int64_t errors = 0;
    protocol::Latencies latencies;
  };

  Time end_;
  std::size_t steps_ = 0;
  std::map<DeploymentKey, OpenStep> open_;
  std::map<DeploymentKey, std::deque<TrafficPoint>> points_;  // Each ends at `end_`.
};

}  // namespace muster::metrics
