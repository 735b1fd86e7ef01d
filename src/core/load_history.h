// One deployment's recent load, as one gateway has reported it.
#pragma once

#include <deque>

#include "protocol/gateway.h"

namespace muster::core {

// How often a gateway is to report. It keeps a history to a few hundred samples.
[[nodiscard]] Duration LoadPeriodOf(const spec::Autoscaling& config);

class LoadHistory {
 public:
  explicit LoadHistory(Time now) : since_(now), reported_at_(now) {}

  void Add(const protocol::LoadReport& report, const spec::Autoscaling& config, Time now);

  // Ongoing requests over the look-back period, or over as much of it as is known.
  [[nodiscard]] double Load(const spec::Autoscaling& config, Time now) const;

  // Whether Load can change with no further report.
  [[nodiscard]] bool Fading(const spec::Autoscaling& config, Time now) const;

  [[nodiscard]] int ongoing() const { return ongoing_; }
  [[nodiscard]] Time since() const { return since_; }

 private:
  struct Sample {
    Time begin;
    Time end;
    double mean = 0;
  };

  Time since_;
  std::deque<Sample> samples_;  // There was no load between them.
  Time reported_at_;
  double latest_ = 0;  // Taken to last until the next report.
  int ongoing_ = 0;
};

}  // namespace muster::core
