// Waits that double, spread out so that clients who failed together do not return together.
#pragma once

#include <algorithm>
#include <random>

#include "base/time.h"

namespace muster::kube {

class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration Next() {
    std::random_device random;
    const Duration wait(std::uniform_int_distribution(next_.count() / 2, next_.count())(random));
    next_ = std::min(next_ * 2, longest_);
    return wait;
  }

  void Reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace muster::kube
