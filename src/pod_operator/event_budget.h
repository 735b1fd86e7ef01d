// Bounds the Events that a service writes. Does no I/O.
#pragma once

#include <map>
#include <string>

#include "protocol/status.h"

namespace muster::service {

class EventBudget {
 public:
  static constexpr int kBurst = 25;
  static constexpr Duration kRefill = std::chrono::seconds(10);  // For one more.
  static constexpr Duration kRepeatAfter = std::chrono::minutes(5);

  // Whether to write it. If so, it is counted.
  [[nodiscard]] bool Admit(const protocol::Event& event, Time now);

 private:
  Time paid_until_;
  std::map<std::string, Time> recent_;
};

// "cluster_switched" becomes "ClusterSwitched".
std::string EventReasonOf(const std::string& kind);

}  // namespace muster::service
