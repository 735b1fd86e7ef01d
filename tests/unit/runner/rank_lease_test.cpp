#include "runner/rank_lease.h"

#include <chrono>
#include <tuple>

#include <gtest/gtest.h>

namespace muster::runner {
namespace {

class RankLeaseTest : public testing::Test {
 protected:
  static Time At(double seconds) { return Time() + FromSeconds(1000 + seconds); }

  void Grant(const protocol::RankLeaseAsked& question) { lease.OnGranted({question.serial}); }

  RankLease lease{std::chrono::seconds(60), At(0), /*runs=*/false};
};

TEST_F(RankLeaseTest, AsksAtOnceAndThenEveryTwelfth) {
  EXPECT_TRUE(lease.Poll(At(0)));
  EXPECT_EQ(lease.Deadline(At(0)), At(5));
  EXPECT_FALSE(lease.Poll(At(4.9)));
  EXPECT_TRUE(lease.Poll(At(5)));
}

TEST_F(RankLeaseTest, IsHeldFromAGrantUntilJustShortOfOneLengthAfterItsQuestion) {
  const auto question = lease.Ask(At(0));
  EXPECT_FALSE(lease.Held(At(0)));
  std::ignore = lease.Ask(At(57));
  Grant(question);
  EXPECT_TRUE(lease.Held(At(58.9)));
  EXPECT_EQ(lease.Deadline(At(58)), At(59));
  EXPECT_FALSE(lease.Held(At(59)));
}

TEST_F(RankLeaseTest, AnOvertakenRepeatedOrUnaskedGrantChangesNothing) {
  const auto first = lease.Ask(At(0));
  const auto second = lease.Ask(At(10));
  Grant(second);
  for (const auto& question : {first, second, {second.serial + 1}}) Grant(question);
  EXPECT_TRUE(lease.Held(At(68.9)));
  EXPECT_FALSE(lease.Held(At(69)));
}

TEST_F(RankLeaseTest, AProcessThatRunsAlreadyHasOneLengthToGetItsFirstGrant) {
  const auto of_earlier_lease = lease.Ask(At(0));
  lease = RankLease(std::chrono::seconds(60), At(1), /*runs=*/true);
  EXPECT_TRUE(lease.Held(At(59.9)));
  std::ignore = lease.Ask(At(30));
  Grant(of_earlier_lease);
  EXPECT_FALSE(lease.Held(At(60)));
}

}  // namespace
}  // namespace muster::runner
