#include "story.h"

namespace muster::sim {
namespace {

using protocol::AppState;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr spec::GangConfig Of(int size, spec::Strategy strategy = spec::Strategy::kPack) {
  return {.size = size, .strategy = strategy};
}

TEST_F(Story, ALargerGangReplacesThoseThatItOverlapsAndNoOthers) {
  Given({12}, {.gangs = 4, .gang = Of(2)});
  world.Deploy({.gangs = 2, .gang = Of(4)});
  while (Reached(Probe::kGangResized) == 0) ASSERT_TRUE(world.universe.RunNext());
  EXPECT_THAT(Serving(), testing::EndsWith("4@a* 5@a* 6@a* 7@a*"));
  Settle();
  EXPECT_EQ(fewest_routed, 2);
  EXPECT_EQ(Announced("making_room"), 0);
}

TEST_F(Story, GangsChangeTheirSizeWithNoSpareRoom) {
  Given({3, 3}, {.gangs = 3, .gang = Of(2)});
  world.Deploy({.gangs = 2, .gang = Of(3)});
  Settle();
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
  EXPECT_GE(fewest_routed, 1);
}

TEST_F(Story, AFailedChangeOfSizeLeavesTheOldGangsServing) {
  Given({8}, {.gangs = 2, .gang = Of(2)});
  world.Deploy({.version = 2, .flaw = Flaw::kRankOneFails, .gangs = 1, .gang = Of(4)});
  Settle();
  EXPECT_EQ(Serving(), "0@a* 1@a* 2@a* 3@a*");
  EXPECT_EQ(fewest_routed, 2);
}

TEST_F(Story, ASuccessorThatOtherOldGangsBlockSaysSo) {
  Given({2, 2}, {.gangs = 2, .gang = Of(2, spec::Strategy::kSpread)});
  world.Deploy({.gangs = 2, .gang = Of(2, spec::Strategy::kStrictPack)});
  Settle();
  EXPECT_THAT(Message(), HasSubstr("deploy fewer replicas first"));
  world.Deploy({.gangs = 1, .gang = Of(2, spec::Strategy::kStrictPack)});
  Settle();
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
}

TEST_F(Story, MembersThatFailTogetherCountOnce) {
  Given({3}, {.flaw = Flaw::kStartFails, .gang = Of(3)});
  EXPECT_EQ(Announced("start_failed"), 3);
  EXPECT_THAT(Message(), HasSubstr("failed 3 times in a row"));
}

TEST_F(Story, AFailureNamesTheMemberAtFault) {
  Given({2}, {.flaw = Flaw::kRankOneFails, .gang = Of(2)});
  EXPECT_THAT(Message(), HasSubstr("(rank 1, in gang "));
}

TEST_F(Story, AGangThatCanMoveOnlyIntoItsOwnRoomStopsFirstAndThatIsNoIllHealth) {
  Given({1, 1, 1}, {.gang = Of(2)});
  world.engine.Drain("a", std::nullopt);
  while (Announced("drain_gap") == 0) ASSERT_TRUE(world.universe.RunNext());
  while (world.StatusOf("app").state != AppState::kRunning) {
    ASSERT_TRUE(world.StatusOf("app").waits_for_room);
    ASSERT_TRUE(world.universe.RunNext());
  }
  Settle();
  EXPECT_THAT(Serving(), testing::AnyOf("0@b 1@c", "0@c 1@b"));
}

TEST_F(Story, ALostNodeIsAWaitForRoomAndAFailingStartIsNot) {
  Given({1, 1}, {.gang = Of(2, spec::Strategy::kStrictSpread)});
  world.engine.RemoveNode("b");
  Settle();
  EXPECT_EQ(world.StatusOf("app").state, AppState::kUnhealthy);
  EXPECT_TRUE(world.StatusOf("app").waits_for_room);
  EXPECT_TRUE(world.engine.reservations().empty());

  world.universe.faults.failed_start = 1;
  world.engine.AddNode("c", 1);
  world.universe.RunFor(1min);
  EXPECT_FALSE(world.StatusOf("app").waits_for_room);
}

TEST_F(Story, AListingThatFailsFreesNothing) {
  Given({2}, {.gang = Of(2)});
  const Epoch survivor = world.engine.reservations().begin()->first;
  world.universe.faults.failed_listing = 1;
  world.LoseRecord({"app", core::Row(core::kIngress), {.count = 2}});
  world.universe.RunFor(1min);
  EXPECT_TRUE(world.engine.reservations().at(survivor).AnyProcessRuns());
  world.universe.faults.failed_listing = 0;
  world.universe.RunFor(2min);
  EXPECT_FALSE(world.engine.reservations().contains(survivor));
  EXPECT_EQ(Serving(), "0@a 1@a");
}

TEST_F(Story, ADeploymentAtZeroWakesAndSleepsWithoutLeavingRunning) {
  Given({4}, {.gang = Of(2), .autoscaling = Bounds{0, 2}});
  EXPECT_EQ(Serving(), "");
  world.SetLoad("app", 1);
  world.universe.RunFor(50ms);
  EXPECT_EQ(world.engine.reservations().size(), 1);
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
  world.universe.RunFor(10s);
  world.SetLoad("app", 0);
  Settle();
  EXPECT_THAT(states, ElementsAre("HEALTHY", "DOWNSCALING", "HEALTHY"));
  EXPECT_EQ(Serving(), "");
}

TEST_F(Story, AReleaseThatFitsNowhereWaitsUntilItWouldCostARank) {
  Given({4}, {.gang = Of(2)});
  world.Deploy({.gang = Of(8)});
  Settle();
  EXPECT_EQ(world.StatusOf("app").state, AppState::kDeploying);
  world.engine.reservations().begin()->second.members.back().runner->CrashProcess();
  Settle();
  EXPECT_EQ(Serving(), "0@a* 1@a*");
  EXPECT_THAT(Message(), HasSubstr("does not fit"));
  EXPECT_TRUE(world.StatusOf("app").waits_for_room);
}

TEST_F(Story, AReleaseIsHaltedThoughItsFirstGangIsTheLastToHearThatItFitsNowhere) {
  Given({2}, {.gangs = 3});
  world.Deploy({.version = 2, .gangs = 3, .cpus = 2});
  Settle();
  world.engine.Drain("a", std::nullopt);
  Settle();
  EXPECT_THAT(Message(), HasSubstr("does not fit"));
}

TEST_F(Story, ARequestWakesTheLastGoodVersionIfTheNewOneFitsNowhere) {
  Given({1}, {});
  world.Deploy({.autoscaling = Bounds{0, 1}});
  Settle();
  world.Deploy({.cpus = 2, .autoscaling = Bounds{0, 1}});
  Settle();
  world.SetLoad("app", 1);
  world.universe.RunFor(10s);
  EXPECT_EQ(Serving(), "0@a*");
}

TEST_F(Story, AReleaseDoesNotSucceedByBeingScaledToZero) {
  Given({1}, {});
  world.Deploy({.version = 2, .flaw = Flaw::kStartHangs, .autoscaling = Bounds{0, 1}});
  Settle();
  EXPECT_EQ(world.StatusOf("app").state, AppState::kDeployFailed);
}

TEST_F(Story, AGangThatWasWokenIsNotStoppedWhileItLoads) {
  Given({1}, {});
  world.Deploy({.autoscaling = Bounds{0, 1}});
  Settle();
  world.universe.faults.slow_start = 1;
  world.SetLoad("app", 1);
  world.universe.RunFor(50ms);
  world.SetLoad("app", 0);
  Settle();
  EXPECT_THAT(states, ElementsAre("UPSCALING", "HEALTHY", "DOWNSCALING", "HEALTHY"));
}

TEST_F(Story, AReleaseIsDoneThoughTheAutoscalerWantsMoreThanFits) {
  Given({2}, {.autoscaling = Bounds{1, 4}});
  world.SetLoad("app", 20);
  world.universe.RunFor(1min);
  world.Deploy({.version = 2, .autoscaling = Bounds{1, 4}});
  world.universe.RunFor(3min);
  EXPECT_EQ(Serving(), "0@a 1@a");
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
}

TEST_F(Story, ABadReleaseDoesNotUndoAnExternalScale) {
  world.target.scales = {{"app", "Model", 3}};
  Given({4}, {});
  world.target.scales.clear();
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails});
  Settle();
  EXPECT_EQ(fewest_routed, 3);
  world.Deploy({.version = 3});
  Settle();
  EXPECT_EQ(Serving(), "0@a");
}

TEST_F(Story, OnlyTheLeadersCountAsCapacityWhenOnlyTheyTakeRequests) {
  const spec::GangConfig gang{.size = 2, .route_to = spec::RouteTo::kLeader};
  Given({8}, {.gang = gang, .autoscaling = Bounds{1, 4}});
  world.SetLoad("app", 3 * kTargetOngoing);
  world.universe.RunFor(1min);
  EXPECT_EQ(world.engine.reservations().size(), 3);
}

}  // namespace
}  // namespace muster::sim
