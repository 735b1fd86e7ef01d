// How long a server is trusted to keep an idle connection open.
#pragma once

#include <chrono>

#include "base/time.h"

namespace muster::gateway {

// Common servers wait two seconds or more. One that is seen to close sooner is trusted less, but
// only for a while: it may have closed for another reason.
class Patience {
 public:
  [[nodiscard]] Duration At(Time now) const { return now < lowered_until_ ? lowered_ : kUsual; }

  void OnServerClosed(Duration idle_for, Time now) {
    if (idle_for / 2 > At(now)) return;
    lowered_ = idle_for / 2;
    lowered_until_ = now + kMemory;
  }

 private:
  static constexpr Duration kUsual = std::chrono::seconds(1);
  static constexpr Duration kMemory = std::chrono::seconds(30);

  Duration lowered_{};
  Time lowered_until_ = Time::min();
};

}  // namespace muster::gateway
