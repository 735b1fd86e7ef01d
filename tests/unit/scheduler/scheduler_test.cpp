#include "fixture.h"

namespace muster::scheduler {
namespace {

using protocol::Relief;
using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(SchedulerTest, SpreadsAGroupAndBreaksTiesByName) {
  Nodes({{"b", Cpus(4)}, {"a", Cpus(4)}, {"c", Cpus(1)}});
  EXPECT_EQ(Ask({1, Each(1, Cpus(1)), "g"}), "a");
  EXPECT_EQ(Ask({2, Each(1, Cpus(1)), "other"}), "a");
  EXPECT_EQ(Ask({3, Each(1, Cpus(1)), "g"}), "b");
  EXPECT_EQ(Ask({4, Each(1, Cpus(1)), "g"}), "c");
  EXPECT_EQ(Ask({5, Each(1, Cpus(1)), "g"}), "a");
}

TEST_F(SchedulerTest, AGangThatDoesNotFitHoldsNothing) {
  Nodes({{"a", Cpus(2)}, {"b", Cpus(1)}});
  EXPECT_EQ(Ask({1, Each(4, Cpus(1)), "g"}),
            "needs 1 CPU for each of 4 members: 2 nodes have room for 3 of them; add a node, or "
            "ask for less");
  EXPECT_EQ(relief, Relief::kNewNodes);
  EXPECT_EQ(Ask({2, Each(3, Cpus(1)), "g"}), "a a b");
}

TEST_F(SchedulerTest, PlacesTheLargestBundleFirstButAnswersInOrder) {
  Nodes({{"a", Cpus(2)}, {"b", Cpus(1)}});
  EXPECT_EQ(Ask({1, Members({Cpus(1), Cpus(2)}), "g"}), "b a");
}

TEST_F(SchedulerTest, PacksFractionsOfGpusAndKeepsEachInOneDevice) {
  Nodes({{"a", Gpus(4)}});
  EXPECT_EQ(Ask({1, Each(1, Gpus(0.5)), "g"}), "a:0");
  EXPECT_EQ(Ask({2, Each(1, Gpus(0.75)), "g"}), "a:1");
  EXPECT_EQ(Ask({3, Each(1, Gpus(2)), "g"}), "a:2,3");
  EXPECT_THAT(Ask({4, Each(1, Gpus(0.75)), "g"}), testing::HasSubstr("too little free GPU"));
  EXPECT_EQ(Ask({5, Each(1, Gpus(0.25)), "g"}), "a:1");
  scheduler.Release(1);
  EXPECT_EQ(Ask({4, Each(1, Gpus(0.75)), "g"}), "a:0");
}

TEST_F(SchedulerTest, SparesGpusAcrossNodes) {
  Nodes({{"a", Of({{"CPU", 1}, {"GPU", 1}})}, {"b", Of({{"GPU", 1}, {"x", 1}})}, {"c", Cpus(1)}});
  EXPECT_EQ(Ask({1, Each(1, Cpus(1)), "plain"}), "c");
  EXPECT_EQ(Ask({2, Each(1, Of({{"GPU", 0.5}, {"x", 1}})), "pinned"}), "b:0");
  EXPECT_EQ(Ask({3, Each(1, Gpus(0.5)), "free"}), "b:0");
}

TEST_F(SchedulerTest, TheReasonCountsWhatRuledOutEachNode) {
  scheduler.Load(
      {{"capped", Cpus(8)}, {"full", Cpus(2)}, {"leaving", Cpus(8), true}, {"small", Cpus(1)}},
      {{1, {{"capped", "g", Cpus(2)}}}}, {{"full", "g", Cpus(1)}});
  EXPECT_EQ(Ask({2, Each(1, Cpus(2)), "g", 1}),
            "needs 2 CPUs: 1 node has too little free CPU, 1 is at "
            "max_replicas_per_node (1), 1 is draining, 1 has only 1 CPU; add or undrain "
            "a node, or "
            "raise max_replicas_per_node, or ask for less, or run fewer replicas");
  EXPECT_EQ(relief, Relief::kOthers);
}

TEST_F(SchedulerTest, TheReasonNamesWhatNoNodeHas) {
  EXPECT_EQ(Ask({1, Each(1, {}), "g"}), "needs a node: there are no nodes; add a node");
  scheduler.Release(1);
  Nodes({{"a", Of({{"memory", 1 << 29}})}, {"b", Cpus(1)}});
  EXPECT_EQ(Ask({2, Each(1, Gpus(0.5)), "g"}),
            "needs 0.5 GPU: 2 nodes have no GPU; add a node, or ask for less");
  EXPECT_EQ(Ask({3, Each(1, Of({{"memory", 3 << 29}})), "g"}),
            "needs 1.5 GiB of memory: 2 nodes have at most 512 MiB of memory; add a node, or ask "
            "for less");
}

TEST_F(SchedulerTest, OnlyAnImportFallsBackOnADrainingNode) {
  Nodes({{"a", Cpus(1), true}, {"b", Cpus(1)}});
  EXPECT_EQ(Ask({1, Each(1, {})}), "b");
  Nodes({{"a", Cpus(1), true}});
  EXPECT_EQ(Ask({2, Each(1, {})}), "a");
  EXPECT_THAT(Ask({3, Each(1, {}), "g"}), testing::HasSubstr("1 node is draining"));
  EXPECT_EQ(relief, Relief::kNewNodes);
}

TEST_F(SchedulerTest, ReliefTellsWhetherWhatIsReplacedWouldDo) {
  Nodes({{"a", Cpus(2)}});
  Ask({1, Each(1, Cpus(1)), "g"});
  Ask({2, Each(1, Cpus(1)), "g"});
  Ask({3, Each(1, Cpus(2)), "g", 0, {1, 1}});
  EXPECT_EQ(relief, Relief::kOthers);
  scheduler.Release(2);
  EXPECT_EQ(scheduler.Decide().waiting.at(0).relief, Relief::kReplaced);
}

TEST_F(SchedulerTest, GrantsInArrivalOrderAndSkipsWhatDoesNotFit) {
  Nodes({{"a", Cpus(3)}});
  Ask({1, Each(1, Cpus(3)), "g"});
  for (const auto& [epoch, cpus] : {std::pair{9, 4}, {8, 1}, {7, 2}, {6, 1}}) {
    Ask({epoch, Each(1, Cpus(cpus)), "g"});
  }
  scheduler.Reserve({8, Each(1, Cpus(1)), "renamed"});
  scheduler.Release(1);
  EXPECT_THAT(Granted(), ElementsAre(8, 7));
}

TEST_F(SchedulerTest, ASuccessorHasFirstClaimOnTheRoomOfWhatItReplaces) {
  Nodes({{"a", Cpus(1)}});
  Ask({1, Each(1, Cpus(1)), "g"});
  Ask({2, Each(1, Cpus(1)), "earlier"});
  Ask({3, Each(1, Cpus(1)), "g", 0, {1}});
  scheduler.Release(1);
  EXPECT_THAT(Granted(), ElementsAre(3));
}

TEST_F(SchedulerTest, RepeatsAreQuiet) {
  Nodes({{"a", Cpus(1)}});
  Ask({1, Each(1, Cpus(1)), "g"});
  Ask({2, Each(1, Cpus(1)), "g"});
  scheduler.Reserve({1, Each(1, Cpus(0.5)), "g"});
  scheduler.Reserve({2, Each(1, Cpus(1)), "g"});
  scheduler.Release(77);
  const Decisions decisions = scheduler.Decide();
  EXPECT_THAT(decisions.granted, IsEmpty());
  EXPECT_THAT(decisions.waiting, IsEmpty());
}

TEST_F(SchedulerTest, ALongQueueHearsNothingAsItMoves) {
  constexpr Epoch kBooked = 1'000, kWaiting = 10'000;
  Nodes({{"a", Cpus(kBooked / 2.0)}, {"b", Cpus(kBooked / 2.0)}});
  for (Epoch epoch = 0; epoch < kBooked + kWaiting; ++epoch) Ask({epoch, Each(1, Cpus(1)), "g"});
  for (Epoch epoch = 0; epoch < kWaiting; ++epoch) {
    scheduler.Release(epoch);
    const Decisions decisions = scheduler.Decide();
    ASSERT_EQ(decisions.granted.at(0).epoch, epoch + kBooked);
    ASSERT_THAT(decisions.waiting, IsEmpty());
  }
}

}  // namespace
}  // namespace muster::scheduler
