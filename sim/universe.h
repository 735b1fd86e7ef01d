// Virtual time and chance. All that happens in a run follows from its seed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <ostream>
#include <random>
#include <stdexcept>
#include <string_view>

#include <fmt/core.h>

#include "base/fields.h"
#include "base/time.h"

namespace muster::sim {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// A promise was broken.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Rare paths that runs should reach. The simulator counts them, and fails if one never is.
// clang-format off
BOOST_DEFINE_ENUM_CLASS(Probe,
    kCrashBetweenWrites, kCrashBetweenCommands, kAdoptedWhileStarting, kAdoptedBeforeItsRank,
    kSurvivorDropped, kStaleCommitRefused, kStaleOrdersRefused, kStaleRoutesRefused,
    kStoppedForRoom, kRolloutHalted, kRefilledFromLastGood, kReconfigureRefused, kStandingChanged,
    kMovedByDrain, kDrainDeadlinePassed, kExclusiveHandover, kGraceRanOut, kKilledByEngine,
    kStartTimedOut, kSilentRunnerGivenUp, kSettledShortOfRoom, kGangRestarted, kGangResized,
    kPartlyLostAdopted, kListingFailed, kLeakFreed, kWokenFromZero, kScaledToZero, kFollowedLoad,
    kHaltedForRoom, kCalleeKept, kCalleeBroughtBack, kConstructorWaited,
    kCount)
// clang-format on

using ProbeCounts = std::array<std::int64_t, static_cast<std::size_t>(Probe::kCount)>;

// The chance of each fault, wherever it can happen.
struct Faults {
  double crash = 0;  // Between any two effects of a controller.
  double stall = 0;  // Likewise, but it wakes up after another has taken over.
  double late_message = 0;
  double doubled_message = 0;
  double lost_message = 0;  // Its connection breaks, and is made again.
  double slow_start = 0;
  double failed_start = 0;
  double failed_listing = 0;  // The engine cannot tell a new controller what exists.
  double deaf_process = 0;    // It ignores SIGTERM.
};

class Universe {
 public:
  // `trace` may be null.
  Universe(std::uint64_t seed, std::ostream* trace) : random_(seed), trace_(trace) {}

  [[nodiscard]] Time now() const { return now_; }
  void At(Time time, std::function<void()> action) {
    agenda_.emplace(std::max(time, now_), std::move(action));
  }
  void After(Duration delay, std::function<void()> action) { At(now_ + delay, std::move(action)); }

  // False if nothing is left to happen.
  bool RunNext() {
    if (agenda_.empty()) return false;
    auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
    return true;
  }

  // Runs all that is due within `limit`. Returns whether nothing is left to happen.
  bool RunFor(Duration limit) {
    const Time end = now_ + limit;
    while (!agenda_.empty() && agenda_.begin()->first <= end) RunNext();
    now_ = end;
    return agenda_.empty();
  }

  // Built on the raw generator, since the standard distributions differ between libraries.
  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  Duration Between(Duration low, Duration high) {
    return low + Duration(random_() % ((high - low).count() + 1));
  }
  bool Happens(double chance) { return chance > 0 && Between(0, 999'999) < chance * 1e6; }
  template <typename Range>
  auto& OneOf(Range& range) {
    return *std::next(range.begin(), Between(0, static_cast<int>(range.size()) - 1));
  }

  [[nodiscard]] bool tracing() const { return trace_ != nullptr; }
  template <typename... Args>
  void Trace(fmt::format_string<Args...> format, Args&&... args) {
    if (!tracing()) return;
    *trace_ << fmt::format("{:9.3f}  ", ToSeconds(now_.time_since_epoch()))
            << fmt::format(format, std::forward<Args>(args)...) << '\n'
            << std::flush;
  }

  void Reach(Probe probe) { ++probes[static_cast<std::size_t>(probe)]; }

  Faults faults;
  ProbeCounts probes{};

 private:
  Time now_;
  std::multimap<Time, std::function<void()>> agenda_;  // Equal times keep their order.
  std::mt19937_64 random_;
  std::ostream* trace_;
};

template <typename... Args>
void Expect(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Violation(fmt::format(otherwise, std::forward<Args>(args)...));
}

}  // namespace muster::sim
