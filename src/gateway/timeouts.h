// Timeouts that cost no system call to start or stop.
//
// All in one list wait equally long, so the list is always in order and needs one timer, which is
// left to run out when its timeout is stopped.
#pragma once

#include <optional>

#include <boost/intrusive/list.hpp>

#include "base/time.h"
#include "net/loop.h"

namespace muster::gateway {

class TimeoutList;

// Is in at most one list, and leaves it when destroyed.
class Timeout {
 public:
  virtual void OnTimeout() = 0;

  void StopTimeout() { hook_.unlink(); }
  [[nodiscard]] bool IsIn(const TimeoutList& list) const {
    return hook_.is_linked() && list_ == &list;
  }
  [[nodiscard]] Time timeout_started() const { return started_; }

 protected:
  ~Timeout() = default;

 private:
  friend class TimeoutList;
  using Hook = boost::intrusive::list_member_hook<
      boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

  Hook hook_;
  const TimeoutList* list_ = nullptr;
  Time started_;
};

class TimeoutList {
 public:
  // With no limit, none expires.
  TimeoutList(net::Loop& loop, std::optional<Duration> limit)
      : loop_(loop), timer_(loop), limit_(limit) {}

  // Applies to those already started too.
  void SetLimit(std::optional<Duration> limit);
  [[nodiscard]] std::optional<Duration> limit() const { return limit_; }

  // Starts it anew, whichever list it was in.
  void Start(Timeout& timeout);

  // Expires the oldest, if it has waited longer than `age`. Returns whether it did.
  bool ExpireOneOlderThan(Duration age);

 private:
  void Arm();

  net::Loop& loop_;
  net::Timer timer_;
  std::optional<Duration> limit_;
  boost::intrusive::list<Timeout,
                         boost::intrusive::member_hook<Timeout, Timeout::Hook, &Timeout::hook_>,
                         boost::intrusive::constant_time_size<false>>
      waiting_;
};

}  // namespace muster::gateway
