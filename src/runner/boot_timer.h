// A clock and a timer that go on while the machine is suspended, unlike the loop's.
#pragma once

#include <sys/timerfd.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <utility>

#include "base/error.h"
#include "base/fd.h"
#include "net/loop.h"

namespace muster::runner {

class BootTimer {
 public:
  BootTimer(net::Loop& loop, net::Callback on_time)
      : fd_(::timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC)),
        watch_(loop, fd_.get(), [this, on_time = std::move(on_time)] {
          std::uint64_t expiries = 0;
          if (::read(fd_.get(), &expiries, sizeof expiries) > 0) on_time();
        }) {}

  // Counts from the machine's start.
  static Time Now() {
    timespec now{};
    ::clock_gettime(CLOCK_BOOTTIME, &now);
    return Time(std::chrono::seconds(now.tv_sec)) + Duration(now.tv_nsec / 1'000'000);
  }

  // Replaces the time that was set before.
  void Set(Time time) {
    const auto ms = time.time_since_epoch().count();
    const itimerspec at{.it_value = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1'000'000}};
    Require(::timerfd_settime(fd_.get(), TFD_TIMER_ABSTIME, &at, nullptr) == 0, "a time is valid");
  }

 private:
  Fd fd_;
  net::ReadWatch watch_;
};

}  // namespace muster::runner
