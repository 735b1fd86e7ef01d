// Virtual time.
#pragma once

#include <functional>
#include <map>
#include <utility>

#include "base/time.h"

namespace muster::plan {

class Agenda {
 public:
  explicit Agenda(Time now) : now_(now) {}

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] bool empty() const { return actions_.empty(); }

  void After(Duration delay, std::function<void()> action) {
    actions_.emplace(now_ + delay, std::move(action));
  }

  // Goes on to the next time at which anything is due, and runs all of that. Requires: !empty().
  void RunNext() {
    now_ = actions_.begin()->first;
    while (!empty() && actions_.begin()->first == now_) {
      actions_.extract(actions_.begin()).mapped()();
    }
  }

  // Requires: empty().
  void SkipTo(Time time) { now_ = std::max(now_, time); }

 private:
  Time now_;
  std::multimap<Time, std::function<void()>> actions_;  // Equal times keep their order.
};

}  // namespace muster::plan
