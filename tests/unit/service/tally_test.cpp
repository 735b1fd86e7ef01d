#include "service/tally.h"

#include <random>

#include <gtest/gtest.h>

namespace muster::service {
namespace {

TEST(Tally, NeedsASampleOfBothClusters) {
  EXPECT_TRUE(ClearlyWorse({20, 20}, {20, 0}));
  EXPECT_FALSE(ClearlyWorse({19, 19}, {1000, 0}));
  EXPECT_FALSE(ClearlyWorse({1000, 1000}, {19, 0}));
  EXPECT_FALSE(ClearlyWorse({20, 4}, {100'000, 0}));
}

TEST(Tally, NeedsADifferenceThatIsLargeAndBeyondChance) {
  EXPECT_TRUE(ClearlyWorse({10'000, 510}, {10'000, 0}));
  EXPECT_FALSE(ClearlyWorse({10'000, 490}, {10'000, 0}));
  EXPECT_FALSE(ClearlyWorse({20, 10}, {20, 4}));
  EXPECT_FALSE(ClearlyWorse({1000, 1000}, {1000, 1000}));
}

TEST(Tally, FadingKeepsTheRate) {
  EXPECT_EQ(Faded({1000, 250}), (Tally{100, 25}));
  EXPECT_EQ(Faded({30, 3}), (Tally{30, 3}));
}

TEST(Tally, EqualClustersAreRarelyToldApartThoughJudgedAfterEveryReply) {
  std::mt19937 random(1);
  int alarms = 0;
  for (int upgrade = 0; upgrade < 500; ++upgrade) {
    Tally fresh;
    Tally old;
    for (int reply = 0; reply < 2000 && !ClearlyWorse(fresh, old); ++reply) {
      Tally& tally = reply % 4 == 0 ? fresh : old;
      tally = tally + Tally{1, random() % 10 == 0 ? 1.0 : 0.0};
    }
    alarms += ClearlyWorse(fresh, old) ? 1 : 0;
  }
  EXPECT_LE(alarms, 5);
}

}  // namespace
}  // namespace muster::service
