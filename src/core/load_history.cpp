#include "core/load_history.h"

#include <algorithm>
#include <limits>

namespace muster::core {
namespace {

constexpr Duration kShortestPeriod{50};
constexpr Duration kUsualPeriod = std::chrono::seconds(1);
constexpr int kMostPeriods = 300;

}  // namespace

Duration LoadPeriodOf(const spec::Autoscaling& config) {
  const Duration wanted =
      std::min({config.metrics_interval, config.look_back_period, kUsualPeriod});
  return std::max({wanted, config.look_back_period / kMostPeriods, kShortestPeriod});
}

void LoadHistory::Add(const protocol::LoadReport& report, const spec::Autoscaling& config,
                      Time now) {
  // A report that follows on from the last one leaves no gap, however late it arrives.
  const Time begin = latest_ > 0 ? reported_at_ : std::max(reported_at_, now - report.span);
  const double mean = report.span > Duration::zero() ? report.mean : latest_;
  reported_at_ = now;
  latest_ = report.span > Duration::zero() ? report.mean : report.ongoing;
  ongoing_ = report.ongoing;

  while (!samples_.empty() && samples_.front().end <= now - config.look_back_period) {
    samples_.pop_front();
  }
  if (mean <= 0 || begin == now) return;
  if (samples_.empty() || now - samples_.back().begin > LoadPeriodOf(config)) {
    return samples_.push_back({begin, now, mean});
  }
  // Reports that come ahead of their period share a sample.
  Sample& last = samples_.back();
  const double total =
      (last.mean * ToSeconds(last.end - last.begin)) + (mean * ToSeconds(now - begin));
  last = {last.begin, now, total / ToSeconds(now - last.begin)};
}

double LoadHistory::Load(const spec::Autoscaling& config, Time now) const {
  const Time start = std::max(since_, now - config.look_back_period);
  if (start >= now) return latest_;
  double total = 0;
  double highest = 0;
  double lowest = std::numeric_limits<double>::infinity();
  Duration covered{};
  const auto count = [&](const Sample& sample) {
    const Duration length = sample.end - std::max(sample.begin, start);
    if (length <= Duration::zero()) return;
    total += sample.mean * ToSeconds(length);
    highest = std::max(highest, sample.mean);
    lowest = std::min(lowest, sample.mean);
    covered += length;
  };
  std::ranges::for_each(samples_, count);
  count({reported_at_, now, latest_});

  if (config.aggregation == spec::Aggregation::kMax) return highest;
  if (config.aggregation == spec::Aggregation::kMin) return covered < now - start ? 0 : lowest;
  return total / ToSeconds(now - start);
}

bool LoadHistory::Fading(const spec::Autoscaling& config, Time now) const {
  return !samples_.empty() && samples_.back().end > now - config.look_back_period;
}

}  // namespace muster::core
