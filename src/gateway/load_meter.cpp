#include "gateway/load_meter.h"

#include <algorithm>
#include <utility>

namespace muster::gateway {

void LoadMeter::SetPeriod(std::optional<Duration> period) {
  period_ = period;
  if (!period_) span_.reset();
}

bool LoadMeter::Add(Time now) {
  CountUntil(now);
  ++ongoing_;
  if (!period_) return false;
  const bool was_silent = !span_;
  if (!span_) span_ = Span{.began = now, .counted_until = now};
  span_->had_request = true;
  return was_silent;
}

void LoadMeter::Remove(Time now) {
  CountUntil(now);
  --ongoing_;
}

protocol::LoadReport LoadMeter::TakeReport(Time now) {
  CountUntil(now);
  protocol::LoadReport report{.mean = static_cast<double>(ongoing_), .ongoing = ongoing_};
  if (span_ && now > span_->began) {
    // Requests that were too quick for the clock must not pass for no load at all.
    const auto request_ms = std::max<std::int64_t>(span_->request_ms, span_->had_request ? 1 : 0);
    report.span = now - span_->began;
    report.mean = static_cast<double>(request_ms) / static_cast<double>(report.span.count());
  }
  span_.reset();
  if (report.mean > 0 || ongoing_ > 0) span_ = Span{.began = now, .counted_until = now};
  return report;
}

std::optional<Time> LoadMeter::due() const {
  if (!span_ || !period_) return std::nullopt;
  return span_->began + std::max(*period_, Duration(1));
}

void LoadMeter::CountUntil(Time now) {
  if (!span_) return;
  span_->request_ms += ongoing_ * (now - std::exchange(span_->counted_until, now)).count();
}

}  // namespace muster::gateway
