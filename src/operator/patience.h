// A bounded, blocking wait, for conditions that no descriptor signals.
#pragma once

#include <algorithm>
#include <concepts>
#include <thread>

#include "base/time.h"

namespace muster::service {

// Asks `done` until it says yes or `limit` has passed, and returns its last answer. The pauses
// grow from 1 ms to 50 ms.
bool PollUntil(std::predicate auto done, Duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (Duration pause{1}; !done(); pause = std::min(pause * 2, Duration(50))) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace muster::service
