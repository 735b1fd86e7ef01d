// Runs random histories, and checks after each decision what must hold of bookings and waits.
#include <gtest/gtest.h>

#include "brute_force.h"

namespace muster::scheduler {
namespace {

using protocol::Relief;
using protocol::ReservationRequest;

class SchedulerHistoryTest : public testing::TestWithParam<int> {
 protected:
  void Redrain() {
    for (Node& node : nodes_) node.draining = dice_.Below(6) == 0;
    std::vector<Booking> bookings;
    bookings.reserve(booked_.size());
    for (const auto& [epoch, shares] : booked_) bookings.push_back({epoch, shares});
    scheduler_.Load(nodes_, bookings);
  }

  void ReserveOrRelease() {
    const Epoch epoch = dice_.Below(16);
    if (dice_.Below(2) == 0) {
      scheduler_.Release(epoch);
      booked_.erase(epoch);
      waiting_.erase(epoch);
      told_.erase(epoch);
    } else if (!booked_.contains(epoch)) {
      ReservationRequest& request = waiting_[epoch] = dice_.AnyRequest(epoch, 3);
      while (dice_.Below(3) == 0) request.replaces.push_back(dice_.Below(16));
      scheduler_.Reserve(request);
    }
  }

  void Decide() {
    const Decisions decisions = scheduler_.Decide();
    for (const auto& [epoch, shares] : decisions.granted) {
      const ReservationRequest request = waiting_.extract(epoch).mapped();
      EXPECT_TRUE(Without({}).Allows(request, {}, shares));
      booked_[epoch] = shares;
      told_.erase(epoch);
    }
    for (const auto& news : decisions.waiting)
      EXPECT_NE(std::exchange(told_[news.epoch], news), news);
    for (const auto& [epoch, request] : waiting_) CheckWait(request, told_.at(epoch));
  }

 private:
  void CheckWait(const ReservationRequest& request, const protocol::ReservationWaiting& told) {
    SCOPED_TRACE(told.reason);
    const auto says = [&](const char* text) { return told.reason.find(text) != std::string::npos; };
    const bool successor =
        std::ranges::any_of(request.replaces, [&](Epoch epoch) { return booked_.contains(epoch); });
    EXPECT_FALSE(successor && says("an earlier gang"));
    if (Without({}).TierFor(request)) {
      EXPECT_TRUE(says("held for"));
    }
    EXPECT_EQ(told.relief == Relief::kNewNodes, !BruteForce(nodes_, {}).TierFor(request));

    const bool fits_instead = successor && Without(request.replaces).TierFor(request);
    if (told.relief == Relief::kReplaced || !HandoverUnderWay()) {
      EXPECT_EQ(told.relief == Relief::kReplaced, fits_instead);
    }
  }

  // Room that is on its way to one successor is of no use to another.
  [[nodiscard]] bool HandoverUnderWay() const {
    return std::ranges::any_of(told_, [&](const auto& one) {
      return one.second.relief == Relief::kReplaced && waiting_.at(one.first).replaces.size() > 1;
    });
  }

  [[nodiscard]] BruteForce Without(const std::vector<Epoch>& released) const {
    std::vector<Share> all;
    for (const auto& [epoch, shares] : booked_) {
      if (std::ranges::count(released, epoch) == 0)
        all.insert(all.end(), shares.begin(), shares.end());
    }
    return {nodes_, all};
  }

  Dice dice_{GetParam()};
  std::vector<Node> nodes_ = dice_.AnyNodes(3);
  Scheduler scheduler_;
  std::map<Epoch, std::vector<Share>> booked_;
  std::map<Epoch, ReservationRequest> waiting_;
  std::map<Epoch, protocol::ReservationWaiting> told_;
};

TEST_P(SchedulerHistoryTest, BooksNothingTwiceAndEveryWaitHasItsTrueCause) {
  for (int step = 0; step < 600 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    if (step % 20 == 0) Redrain();
    ReserveOrRelease();
    if (step % 3 > 0) Decide();
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, SchedulerHistoryTest, testing::Range(0, 8));

}  // namespace
}  // namespace muster::scheduler
