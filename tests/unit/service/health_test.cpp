#include "story.h"

namespace muster::service::model {
namespace {

class Health : public Story {
 protected:
  Health() { world.latency = 0ms; }

  // Passes the time at which the first timer, which runs, stands at its limit exactly.
  void ExpectReplacementJustAfter(Duration limit) {
    ASSERT_EQ(Timers().size(), 1);
    EXPECT_EQ(Timers()[0].limit, limit);
    Pass(limit - Timers()[0].elapsed);
    Pass(0ms);
    EXPECT_EQ(Timers()[0].elapsed, limit);
    EXPECT_EQ(Made(), 1);
    Pass(2ms);
    EXPECT_EQ(Made(), 2);
  }
};

TEST_F(Health, AnApplicationMayBeUnhealthyFor900SecondsAndNoLonger) {
  Begin();
  Cluster("c1").SetSick(true);
  Pass(899'999ms);
  EXPECT_EQ(Timers().at(0).elapsed, 899'999ms);
  EXPECT_EQ(Timers().at(0).app, "a");
  ExpectReplacementJustAfter(900s);
}

TEST_F(Health, AControllerMayHangFor300SecondsAndNoLonger) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  Pass(299s);
  EXPECT_GE(Timers().at(0).elapsed, 289s);
  EXPECT_LE(Timers().at(0).elapsed, 299s);
  ExpectReplacementJustAfter(300s);
}

TEST_F(Health, AControllerThatAnswersWithAnErrorIsUnreachable) {
  Begin();
  Cluster("c1").SetController(Controller::kBroken);
  Pass(100s);
  ExpectReplacementJustAfter(300s);
  EXPECT_THAT(ConditionOf("FailoverInProgress").message, HasSubstr("the disk is full"));
}

TEST_F(Health, OneGoodStatusResetsATimer) {
  Begin();
  for (int spell = 0; spell < 3; ++spell) {
    Cluster("c1").SetSick(true);
    Pass(600s);
    Cluster("c1").SetController(Controller::kHung);
    Pass(290s);
    Cluster("c1").SetController(Controller::kWorks);
    Cluster("c1").SetSick(false);
    Pass(1s);
    EXPECT_TRUE(Timers().empty());
  }
  EXPECT_EQ(Made(), 1);
}

TEST_F(Health, EachApplicationHasItsOwnTimer) {
  config.apps = {AppOf("a", 1, Flaw::kNeverStarts), AppOf("b", 1)};
  Begin();
  Pass(800s);
  config.apps = {AppOf("a", 1), AppOf("b", 1, Flaw::kNeverStarts)};
  Deploy();
  Pass(800s);
  EXPECT_EQ(Timers().at(0).app, "b");
  ExpectReplacementJustAfter(900s);
}

TEST_F(Health, DeployingAndWaitingForRoomNeverCount) {
  world.room = 3;
  Begin();
  Pass(2h);
  world.start_time = 2h;
  world.SetRoom(4);
  Pass(2h + 1s);
  EXPECT_TRUE(Cluster("c1").AllRunning());
  EXPECT_EQ(Made(), 1);
}

TEST_F(Health, ATimerPausesWhileAllThatIsMissingWaitsForRoom) {
  Begin();
  Cluster("c1").SetSick(true);
  Pass(500s);
  world.SetRoom(0);
  Cluster("c1").KillReplicas();
  Cluster("c1").SetSick(false);
  Pass(2h);
  EXPECT_TRUE(Timers().at(0).paused);
  EXPECT_NEAR(ToSeconds(Timers().at(0).elapsed), 500, 0.1);

  Cluster("c1").SetSick(true);
  Pass(399s);
  ExpectReplacementJustAfter(900s);
}

TEST_F(Health, TimersSurviveTheOperatorButDoNotRunWithoutIt) {
  Begin();
  Cluster("c1").SetSick(true);
  Pass(605s);
  world.KillOperator(1h);
  Pass(1h + 1ms);
  EXPECT_NEAR(ToSeconds(Timers().at(0).elapsed), 600, 0.1);
  ExpectReplacementJustAfter(900s);
}

TEST_F(Health, TheControllersTimerSurvivesTheOperatorToo) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  Pass(200s);
  world.KillOperator(1h);
  Pass(1h + 1ms);
  EXPECT_NEAR(ToSeconds(Timers().at(0).elapsed), 190, 10);
  ExpectReplacementJustAfter(300s);
}

TEST_F(Health, TimeInWhichTheOperatorWasFrozenIsNoEvidence) {
  Begin();
  Cluster("c1").SetSick(true);
  Pass(100s);
  world.op->Freeze(1h);
  Pass(1h + 1s);
  EXPECT_LE(Timers().at(0).elapsed, 111s);
  EXPECT_EQ(Made(), 1);
}

TEST_F(Health, EitherThresholdCanBeSwitchedOff) {
  config.service = {.app_unhealthy_limit = std::nullopt,
                    .controller_unreachable_limit = std::nullopt};
  Begin();
  Cluster("c1").SetSick(true);
  Pass(2h);
  Cluster("c1").SetController(Controller::kBroken);
  Pass(10min);
  EXPECT_EQ(Made(), 1);
  EXPECT_TRUE(Timers().empty());
}

TEST_F(Health, NothingIsStoredWhileAllIsWellAndLittleOtherwise) {
  Begin();
  const int before = world.stores;
  Pass(1h);
  EXPECT_EQ(world.stores, before);
  Cluster("c1").SetSick(true);
  Pass(895s);
  EXPECT_EQ(world.stores - before, 89);
}

}  // namespace
}  // namespace muster::service::model
