#include "story.h"

namespace muster::service::model {
namespace {

class Failover : public Story {
 protected:
  Failover() {
    config.service.app_unhealthy_limit = 20s;
    config.service.controller_unreachable_limit = 10s;
  }

  void AwaitAttempt(int number) {
    PassUntil([&] { return Made() == number + 1; });
    Pass(10ms);
  }
};

TEST_F(Failover, ReplacesAClusterWhoseControllerNeverAnswersAgain) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  AwaitAttempt(1);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c1", .pending = "c2"}));
  EXPECT_TRUE(ConditionOf("Ready").holds);

  Pass(3s);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c2", .retiring = {"c1"}}));
  EXPECT_EQ(LastSwitch().kind, SwitchKind::kFailover);
  EXPECT_THAT(LastSwitch().reason, HasSubstr("c1 was unreachable for more than 10 s"));
  EXPECT_EQ(Cluster("c1").RoomHeld(), 4);
  Pass(60s);
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Failover, IsCalledOffIfTheActiveClusterRecoversFirst) {
  Begin();
  Cluster("c1").SetSick(true);
  AwaitAttempt(1);
  Cluster("c1").SetSick(false);
  Pass(5s);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c1"}));
  EXPECT_THAT(Existing(), ElementsAre("c1"));
}

TEST_F(Failover, IsCalledOffIfItRecoveredWhileNoOperatorRan) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  AwaitAttempt(1);
  world.KillOperator(30s);
  Cluster("c1").SetController(Controller::kWorks);
  Pass(40s);
  EXPECT_THAT(Existing(), ElementsAre("c1"));
}

TEST_F(Failover, PausesLongerEachTimeAndThenSaysThatItHasGivenUp) {
  config.apps = {AppOf("a", 1, Flaw::kNeverStarts)};
  Begin();
  AwaitAttempt(1);
  for (const Duration pause : {60s, 120s}) {
    PassUntil([&] { return Split().pending.empty(); });
    EXPECT_EQ(ConditionOf("FailoverInProgress").reason, "PausingBetweenAttempts");
    const Duration waited = PassUntil([&] { return !Split().pending.empty(); });
    EXPECT_NEAR(ToSeconds(waited), ToSeconds(pause), 0.2);
  }
  Pass(10min);
  world.KillOperator(1s);
  Pass(2h);
  EXPECT_EQ(Made(), 4);
  EXPECT_THAT(Existing(), ElementsAre("c1"));
  EXPECT_THAT(ConditionOf("FailoverAttemptsSpent").message, HasSubstr("After 3 attempts"));

  Deploy();
  Pass(10min);
  EXPECT_EQ(Made(), 4);
  config.restart = true;
  Deploy();
  AwaitAttempt(4);
}

TEST_F(Failover, AnHourOfHealthEarnsTheAttemptsBack) {
  Begin();
  Cluster("c1").SetSick(true);
  Pass(59min);
  EXPECT_EQ(world.Describe().failover_attempts, 1);
  Pass(2min);
  EXPECT_EQ(world.Describe().failover_attempts, 0);
}

TEST_F(Failover, AReplacementThatLacksRoomWaitsAndSaysSo) {
  world.room = 7;
  Begin();
  Cluster("c1").SetSick(true);
  Pass(30min);
  EXPECT_EQ(Made(), 2);
  EXPECT_EQ(ConditionOf("FailoverInProgress").reason, "WaitingForRoom");
  EXPECT_THAT(ConditionOf("FailoverInProgress").message, HasSubstr("No room for 1."));
  world.SetRoom(8);
  Pass(3s);
  EXPECT_EQ(Split().active, "c2");
}

TEST_F(Failover, AnEditMeanwhileReachesTheReplacement) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  AwaitAttempt(1);
  config.apps = {AppOf("a", 6)};
  Deploy();
  Pass(5s);
  EXPECT_EQ(Split().active, "c2");
  EXPECT_EQ(Cluster("c2").RoomHeld(), 6);
}

TEST_F(Failover, GivesWayToAnUpgrade) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  AwaitAttempt(1);
  Upgrade(2);
  Pass(5s);
  EXPECT_EQ(Split().active, "c3");
  EXPECT_EQ(LastSwitch().kind, SwitchKind::kUpgrade);
}

TEST_F(Failover, AfterAFailedUpgradeCopiesTheClusterThatWorked) {
  Begin();
  Upgrade(2, Flaw::kNeverStarts);
  Pass(30s);
  Cluster("c1").SetSick(true);
  Pass(30s);
  EXPECT_EQ(Split().active, "c3");
  EXPECT_EQ(Cluster("c3").target.apps.at(0).code.env_vars.at("VERSION"), "1");
}

TEST_F(Failover, WaitsForADiskThatIsFull) {
  Begin();
  world.disk_full = true;
  Cluster("c1").SetSick(true);
  Pass(1min);
  EXPECT_THAT(Existing(), ElementsAre("c1"));
  world.disk_full = false;
  Pass(5s);
  EXPECT_EQ(LastSwitch().kind, SwitchKind::kFailover);
}

}  // namespace
}  // namespace muster::service::model
