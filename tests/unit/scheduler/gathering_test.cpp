// Room that is held for waiting gangs and for replacements.
#include <deque>

#include "fixture.h"

namespace muster::scheduler {
namespace {

using protocol::Relief;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class GatheringTest : public SchedulerTest {
 protected:
  // Books a CPU each for the epochs from 1 up.
  void Fill(int count) {
    for (Epoch epoch = 1; epoch <= count; ++epoch) Small(epoch);
  }
  std::string Small(Epoch epoch, const std::vector<Epoch>& replaces = {}) {
    return Ask({epoch, Each(1, Cpus(1)), "small", 0, replaces});
  }
};

TEST_F(GatheringTest, AGangKeepsWhateverComesFreeUntilItFits) {
  Nodes({{"a", Cpus(1)}, {"b", Cpus(1)}, {"c", Cpus(1)}});
  Fill(3);
  Ask({10, Each(2, Cpus(1)), "large"});
  Small(11);
  EXPECT_THAT(Release(3), IsEmpty());
  EXPECT_THAT(fates[11], HasSubstr("1 node is held for an earlier gang of large"));
  EXPECT_EQ(reliefs[11], Relief::kOthers);
  EXPECT_THAT(Release(2), ElementsAre(10));
  EXPECT_THAT(Release(1), ElementsAre(11));
}

TEST_F(GatheringTest, HoldsOnlyWhatItNeedsAndOnlyWhileItWaits) {
  const spec::Resources both = Of({{"CPU", 2}, {"GPU", 1}});
  Nodes({{"a", Of({{"CPU", 3}, {"GPU", 1}})}, {"b", both}});
  EXPECT_EQ(Ask({1, Each(1, both), "first"}), "a:0");
  Ask({10, Each(2, both), "large"});
  EXPECT_THAT(Ask({11, Each(1, Gpus(0.5)), "later"}), HasSubstr("held"));
  Nodes({{"a", Of({{"CPU", 3}, {"GPU", 1}})}});
  EXPECT_THAT(Granted(), ElementsAre(11));

  scheduler.Load({{"a", Of({{"CPU", 3}, {"GPU", 1}})}, {"b", both}}, {}, {{"b", "", Gpus(1), {0}}});
  EXPECT_EQ(Small(12), "a");
  EXPECT_THAT(Small(13), HasSubstr("2 nodes are held"));
  EXPECT_THAT(Release(10), ElementsAre(13));
}

TEST_F(GatheringTest, TheOldestGangGathersFirstSoThatTwoNeverDeadlock) {
  Nodes({{"a", Cpus(4)}});
  Fill(4);
  Ask({10, Each(4, Cpus(1)), "older"});
  Ask({11, Each(2, Cpus(1)), "younger"});
  for (const Epoch epoch : {1, 2, 3}) EXPECT_THAT(Release(epoch), IsEmpty());
  EXPECT_THAT(Release(4), ElementsAre(10));
  EXPECT_THAT(Release(10), ElementsAre(11));
}

TEST_F(GatheringTest, AGangThatCanNeverFitBlocksNoOne) {
  Nodes({{"a", Cpus(3)}, {"b", Cpus(8), true}});
  Ask({10, Each(4, Cpus(1)), "too large"});
  Ask({.epoch = 11, .bundles = Each(2, Cpus(1)), .tiers = {{{"zone", {"x"}}}}});
  EXPECT_EQ(Ask({12, Each(2, Cpus(1)), "twins"}), "a a");
  Ask({13, Each(2, Cpus(1)), "twins"});
  EXPECT_EQ(Small(14), "a");
}

TEST_F(GatheringTest, ImportsAndReplacementsAreNotHeldBack) {
  Nodes({{"a", Cpus(3)}});
  Fill(2);
  Ask({10, Each(3, Cpus(1)), "large"});
  EXPECT_EQ(Ask({11, Each(1, {})}), "a");
  EXPECT_EQ(Small(12, {1}), "a");

  // Its start fails, and so the next one waits for room, is given up, and has a successor too.
  Small(13, {1, 12});
  EXPECT_EQ(relief, Relief::kReplaced);
  Small(14, {13});
  scheduler.Release(13);
  EXPECT_THAT(Release(12), ElementsAre(14));

  Release(2);
  EXPECT_THAT(Small(15), HasSubstr("held"));
  EXPECT_THAT(fates[15], HasSubstr("or delete or shrink the gang of large"));
  EXPECT_EQ(Ask({.epoch = 16, .bundles = Each(1, Cpus(1)), .restores = true}), "a");
}

TEST_F(GatheringTest, WhatReplacesSeveralKeepsTheRoomOfTheFirstToGo) {
  Nodes({{"a", Cpus(2)}});
  Fill(2);
  Ask({10, Each(1, Cpus(1)), "earlier"});
  Ask({11, Each(1, Cpus(2)), "small", 0, {1, 2}});
  EXPECT_THAT(Release(1), IsEmpty());
  EXPECT_EQ(reliefs[11], Relief::kReplaced);
  EXPECT_THAT(fates[10], HasSubstr("held for a replacement of small"));
  EXPECT_THAT(Release(2), ElementsAre(11));
}

TEST_F(GatheringTest, AGangDoesNotWaitForEverBesideWhatNeverLeaves) {
  scheduler.Load({{"a", Cpus(4)}, {"b", Cpus(4)}}, {}, {{"a", "", Cpus(2)}});
  std::deque<Epoch> running{3, 4, 5, 6};
  for (const Epoch epoch : running) {
    Ask({.epoch = epoch,
         .bundles = Each(1, Cpus(1)),
         .tiers = {{{std::string(spec::kNodeIdLabel), {"b"}}}}});
  }
  Ask({.epoch = 10, .bundles = Each(4, Cpus(1)), .strategy = spec::Strategy::kStrictPack});
  for (Epoch epoch = 11; epoch < 100; ++epoch) Small(epoch);
  for (int turn = 0; turn < 20 && fates[10] != "b b b b"; ++turn, running.pop_front()) {
    for (const Epoch epoch : Release(running.at(0))) {
      if (fates[epoch] == "b") running.push_back(epoch);
    }
  }
  EXPECT_EQ(fates[10], "b b b b");
}

}  // namespace
}  // namespace muster::scheduler
