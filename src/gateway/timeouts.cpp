#include "gateway/timeouts.h"

namespace muster::gateway {

void TimeoutList::SetLimit(std::optional<Duration> limit) {
  limit_ = limit;
  timer_.Cancel();
  Arm();
}

void TimeoutList::Start(Timeout& timeout) {
  timeout.StopTimeout();
  timeout.list_ = this;
  timeout.started_ = loop_.Now();
  waiting_.push_back(timeout);
  if (!timer_.pending()) Arm();
}

bool TimeoutList::ExpireOneOlderThan(Duration age) {
  if (waiting_.empty() || loop_.Now() - waiting_.front().started_ <= age) return false;
  Timeout& oldest = waiting_.front();
  waiting_.pop_front();
  oldest.OnTimeout();
  return true;
}

void TimeoutList::Arm() {
  if (!limit_ || waiting_.empty()) return;
  // Times are rounded down to the millisecond, so one more keeps a timeout from being early.
  const Duration left = waiting_.front().started_ + *limit_ + Duration(1) - loop_.Now();
  timer_.After(left, [this, limit = *limit_] {
    while (ExpireOneOlderThan(limit)) {
    }
    Arm();
  });
}

}  // namespace muster::gateway
