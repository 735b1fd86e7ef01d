#include "runner/rank_lease.h"

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace muster::runner {
namespace {

constexpr int kQuestionsInALease = 12;
constexpr std::size_t kMostUnanswered = 64;
constexpr Duration kTimeToKill = std::chrono::seconds(1);

}  // namespace

RankLease::RankLease(Duration length, Time now, bool runs)
    : length_(length),
      period_(std::max(length / kQuestionsInALease, Duration(1))),
      next_question_(now),
      // So that a late grant for an earlier lease of this runner matches no question of this one.
      serial_(now.time_since_epoch().count()) {
  if (runs) held_until_ = EndOfLeaseFrom(now);
}

std::optional<protocol::RankLeaseAsked> RankLease::Poll(Time now) {
  if (now < next_question_) return std::nullopt;
  return Ask(now);
}

protocol::RankLeaseAsked RankLease::Ask(Time now) {
  if (unanswered_.size() == kMostUnanswered) unanswered_.erase(unanswered_.begin());
  unanswered_[++serial_] = now;
  next_question_ = now + period_;
  return {.serial = serial_};
}

void RankLease::OnGranted(const protocol::RankLeaseGranted& granted) {
  const auto question = unanswered_.find(granted.serial);
  if (question == unanswered_.end()) return;
  held_until_ = EndOfLeaseFrom(question->second);
  unanswered_.erase(unanswered_.begin(), std::next(question));
}

Time RankLease::Deadline(Time now) const {
  return Held(now) ? std::min(next_question_, *held_until_) : next_question_;
}

Time RankLease::EndOfLeaseFrom(Time asked) const {
  return asked + length_ - std::min(period_, kTimeToKill);
}

}  // namespace muster::runner
