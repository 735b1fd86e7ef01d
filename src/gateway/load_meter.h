// Averages an application's ongoing requests over time, and knows when to report them.
#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "protocol/gateway.h"

namespace muster::gateway {

class LoadMeter {
 public:
  // Take a report after giving it a period: that starts its clock.
  void SetPeriod(std::optional<Duration> period);

  // A request comes. Returns whether that ended a silence, so that a report is now due.
  bool Add(Time now);
  void Remove(Time now);

  // Ends a span and begins the next. The report does not name the application.
  // Requires: it has a period.
  protocol::LoadReport TakeReport(Time now);

  // Empty without a period, and from a report of no load until a request comes.
  [[nodiscard]] std::optional<Time> due() const;
  [[nodiscard]] std::optional<Duration> period() const { return period_; }
  [[nodiscard]] int ongoing() const { return ongoing_; }

 private:
  struct Span {
    Time began;
    Time counted_until;
    std::int64_t request_ms = 0;
    bool had_request = false;
  };

  void CountUntil(Time now);

  std::optional<Duration> period_;
  std::optional<Span> span_;
  int ongoing_ = 0;
};

}  // namespace muster::gateway
