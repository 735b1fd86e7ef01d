// Updates, failures, drains and recovery.
#include <sstream>

#include "sim/scenario.h"
#include "story.h"

namespace muster::sim {
namespace {

using protocol::AppState;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Story, OneSpareSeatCarriesAWholeUpdateWithNoGap) {
  Given({5}, {.gangs = 4, .batch_share = 0.5});
  world.Deploy({.version = 2, .gangs = 4, .batch_share = 0.5});
  Settle();
  EXPECT_EQ(fewest_routed, 4);
  EXPECT_THAT(states, ElementsAre("HEALTHY", "UPDATING", "HEALTHY"));
}

TEST_F(Story, WithNoSpareRoomOnlyOneBatchIsDownAtATime) {
  Given({6}, {.gangs = 6, .batch_share = 0.34});
  world.Deploy({.version = 2, .gangs = 6, .batch_share = 0.34});
  Settle();
  EXPECT_EQ(fewest_routed, 4);
  EXPECT_EQ(Serving(), "0@a 1@a 2@a 3@a 4@a 5@a");
}

TEST_F(Story, ExclusiveRanksChangeHandsOneBatchAtATime) {
  Given({8}, {.gangs = 4, .exclusive = true});
  world.Deploy({.version = 2, .gangs = 4, .exclusive = true});
  Settle();
  EXPECT_EQ(fewest_routed, 3);
}

TEST_F(Story, ReplicasThatWaitDoNotTakeTheRoomOfThoseBeingReplaced) {
  Given({2}, {.gangs = 10});
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails, .gangs = 10});
  Settle();
  EXPECT_EQ(Serving(), "0@a* 1@a*");
  world.Deploy({.version = 3, .gangs = 10});
  Settle();
  EXPECT_EQ(Serving(), "0@a 1@a");
  EXPECT_THAT(Message(), HasSubstr("No room for 8 replicas"));
}

TEST_F(Story, AnUpdateThatFailsAtOneRankHaltsThere) {
  Given({3}, {.gangs = 3});
  world.Deploy({.version = 2, .flaw = Flaw::kRankOneFails, .gangs = 3});
  Settle();
  EXPECT_EQ(Serving(), "0@a 1@a* 2@a*");
  EXPECT_EQ(Announced("start_failed"), 3);
  EXPECT_THAT(states, ElementsAre("HEALTHY", "UPDATING", "DEPLOY_FAILED"));
}

TEST_F(Story, ABadReleaseThatAlsoScalesDownTakesNothingDown) {
  Given({4}, {.gangs = 3});
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails, .gangs = 1});
  Settle();
  EXPECT_EQ(fewest_routed, 3);
}

TEST_F(Story, SurplusSlotsGiveUpTheirRoomBeforeWantedOnesDo) {
  Given({3}, {.gangs = 3});
  world.Deploy({.version = 2, .gangs = 1});
  Settle();
  EXPECT_EQ(Announced("making_room"), 0);
  EXPECT_EQ(Serving(), "0@a");
}

TEST_F(Story, ScalingIsNotAnUpdate) {
  Given({4}, {.gangs = 1});
  world.Deploy({.gangs = 3});
  Settle();
  EXPECT_THAT(states, testing::Contains("UPSCALING"));
  EXPECT_THAT(states, testing::Not(testing::Contains("UPDATING")));
}

TEST_F(Story, ADrainAndAControllerCrashNeverShowInTheStatus) {
  Given({1, 1, 1, 1}, {.gangs = 3});
  world.engine.Drain("b", std::nullopt);
  world.universe.RunFor(50ms);
  world.controller->Crash();
  Settle();
  EXPECT_EQ(Serving(), "0@a 1@d 2@c");
  EXPECT_EQ(fewest_routed, 3);
  EXPECT_THAT(states, ElementsAre("HEALTHY"));
}

TEST_F(Story, ADeadlineShorterThanTheGraceTimeStillLetsTheSuccessorServeFirst) {
  Given({1, 1}, {});
  world.engine.Drain("a", world.universe.now() + 10s);
  Settle();
  EXPECT_EQ(fewest_routed, 1);
  EXPECT_EQ(Serving(), "0@b");
}

TEST_F(Story, AMoveWithNoRoomDoesNotStallAnUpdate) {
  Given({1, 1}, {.gangs = 2});
  world.engine.Drain("a", std::nullopt);
  world.Deploy({.version = 2, .gangs = 2});
  Settle();
  EXPECT_EQ(Serving(), "0@a* 1@b");
}

TEST_F(Story, AVersionThatHasServedIsRetriedForEverAtAGentlePace) {
  Given({1}, {});
  world.universe.faults.failed_start = 1;
  world.engine.reservations().begin()->second.members.front().runner->CrashProcess();
  world.universe.RunFor(10min);
  EXPECT_EQ(world.StatusOf("app").state, AppState::kUnhealthy);
  EXPECT_THAT(Announced("start_failed"), testing::AllOf(testing::Gt(15), testing::Lt(30)));
  world.universe.faults.failed_start = 0;
  Settle();
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
}

TEST_F(Story, ACrashedReplicaIsReplacedOnAnotherNodeIfOneHasRoom) {
  Given({1, 1, 2}, {.gangs = 2});
  world.engine.reservations().begin()->second.members.front().runner->CrashProcess();
  Settle();
  EXPECT_EQ(Serving(), "0@c 1@b");
  world.engine.RemoveNode("a");
  world.engine.reservations().rbegin()->second.members.front().runner->CrashProcess();
  Settle();
  EXPECT_EQ(Serving(), "0@c 1@b");
}

TEST_F(Story, AFailedReleaseOrARefillInPlaceRenumbersNoNeighbour) {
  Given({4, 4, 4}, {.gangs = 3, .refills_in_place = true});
  std::next(world.engine.reservations().begin())->second.members.front().runner->CrashProcess();
  Settle();
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails, .gangs = 3});
  Settle();
  EXPECT_EQ(Serving(), "0@a* 1@b* 2@c*");
  EXPECT_EQ(Reached(Probe::kStandingChanged), 0);
}

TEST_F(Story, NeighboursAreRenumberedOnlyOnceTheSuccessorServes) {
  Given({2, 2}, {.gangs = 2});
  world.universe.faults.failed_start = 1;
  world.engine.Drain("a", std::nullopt);
  world.universe.RunFor(20s);
  EXPECT_EQ(Reached(Probe::kStandingChanged), 0);
  world.universe.faults.failed_start = 0;
  Settle();
  EXPECT_EQ(Serving(), "0@b 1@b");
}

TEST_F(Story, ANewControllerHandsOutNoSecondBatchOfSettings) {
  Given({2}, {.gangs = 2, .config = 1});
  world.Deploy({.gangs = 2, .config = kSlowConfig});
  world.universe.RunFor(5s);
  world.controller->Crash();
  Settle();
  EXPECT_EQ(fewest_routed, 1);
}

TEST_F(Story, GoingBackDoesNotWaitForASlowReconfigure) {
  Given({1}, {.config = 1});
  world.Deploy({.config = kSlowConfig});
  world.universe.RunFor(1s);
  world.Deploy({.config = 1});
  world.universe.RunFor(50ms);
  EXPECT_EQ(world.StatusOf("app").state, AppState::kDeploying);
  world.universe.RunFor(45s);
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
}

TEST_F(Story, SettingsReachAReplicaThatCannotLeaveItsDrainingNode) {
  Given({1}, {});
  world.engine.Drain("a", std::nullopt);
  world.Deploy({.config = 2});
  Settle();
  EXPECT_EQ(Serving(), "0@a");
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
}

TEST_F(Story, ReplicasThatRefuseANewSizeAreReplacedInTurnAndItIsSaid) {
  Given({8}, {.flaw = Flaw::kRefusesNewRanks, .gangs = 2});
  world.Deploy({.flaw = Flaw::kRefusesNewRanks, .gangs = 3});
  Settle();
  EXPECT_EQ(Announced("reconfigure_failed"), 2);
  EXPECT_EQ(fewest_routed, 2);
}

TEST_F(Story, ASuspendedServiceComesBackWithItsLastGoodVersion) {
  Given({2}, {});
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails});
  Settle();
  world.SetSuspended(true);
  world.universe.RunFor(1min);
  EXPECT_EQ(Serving(), "");
  world.Reboot();
  world.SetSuspended(false);
  Settle();
  EXPECT_EQ(Serving(), "0@a*");
}

TEST_F(Story, AnOldRefusalDoesNotFailTheNextTry) {
  Given({2}, {});
  world.universe.faults.slow_start = 1;
  world.Deploy({.config = kBadConfig});
  while (Announced("halted") == 0) ASSERT_TRUE(world.universe.RunNext());
  world.Deploy({.config = kBadConfig});
  while (world.StatusOf("app").state == AppState::kDeployFailed && world.universe.RunNext()) {
    ASSERT_EQ(Announced("halted"), 1);
  }
  EXPECT_EQ(world.StatusOf("app").state, AppState::kDeploying);
}

TEST(Crashes, NeverLeaveATargetStoredAsReachedAheadOfItsSlots) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    World world(seed, 1, nullptr);
    world.universe.faults.crash = 0.3;
    world.engine.AddNode("a", 1);
    world.Deploy({});
    const auto completed = [&] {
      const auto* app = world.store.Find<core::AppRecord>(core::AppKey("app"));
      return app != nullptr && !app->deployments.empty() &&
             app->deployments.begin()->second.completed;
    };
    while (!completed()) ASSERT_TRUE(world.universe.RunNext());
    const std::string key = core::SlotKey({"app", core::Row(core::kIngress), {}});
    ASSERT_TRUE(world.store.Find<core::SlotRecord>(key)->serving.has_value()) << seed;
  }
}

TEST(Simulator, ASeedReplaysExactly) {
  std::ostringstream first;
  std::ostringstream second;
  EXPECT_EQ(RunScenario(7, &first), RunScenario(7, nullptr));
  RunScenario(7, &second);
  EXPECT_THAT(first.str(), HasSubstr("the user deploys"));
  EXPECT_EQ(first.str(), second.str());
}

}  // namespace
}  // namespace muster::sim
