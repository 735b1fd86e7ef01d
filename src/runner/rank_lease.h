// The runner's side of the lease that protocol/pod.h describes. Does no I/O and reads no clock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/time.h"
#include "protocol/pod.h"

namespace muster::runner {

// Times must come from a clock that goes on while the machine is suspended.
class RankLease {
 public:
  // A process that `runs` already has one length from `now` to get its first grant.
  RankLease(Duration length, Time now, bool runs);

  // A question, if one is due. Call it at the deadline.
  [[nodiscard]] std::optional<protocol::RankLeaseAsked> Poll(Time now);
  // A question now, as for a new connection.
  [[nodiscard]] protocol::RankLeaseAsked Ask(Time now);
  void OnGranted(const protocol::RankLeaseGranted& granted);

  // Whether a process may run. This ends a little early, to leave time for the killing.
  [[nodiscard]] bool Held(Time now) const { return held_until_ && now < *held_until_; }

  // When the next question is due, or the lease ends if that is sooner.
  [[nodiscard]] Time Deadline(Time now) const;

 private:
  [[nodiscard]] Time EndOfLeaseFrom(Time asked) const;

  Duration length_;
  Duration period_;
  Time next_question_;
  std::int64_t serial_ = 0;
  std::map<std::int64_t, Time> unanswered_;
  std::optional<Time> held_until_;
};

}  // namespace muster::runner
