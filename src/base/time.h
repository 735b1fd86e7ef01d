// Time as plain values. Only the shell reads a clock (net::Loop::Now).
#pragma once

#include <chrono>

namespace muster {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// Rounds up, so that a positive setting never becomes zero.
constexpr Duration FromSeconds(double seconds) {
  return std::chrono::ceil<Duration>(
      std::chrono::round<std::chrono::microseconds>(std::chrono::duration<double>(seconds)));
}

constexpr double ToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace muster
