#include <array>

#include "story.h"

namespace muster::service::model {
namespace {

class Upgrades : public Story {
 protected:
  using Stage = std::array<int, 3>;  // Old capacity, new capacity, new traffic.

  // Four replicas, and room for one more.
  void BeginIncremental(int step = 25) {
    world.room = 5;
    world.gateway.requests_per_second = 40;
    config.service.upgrade = {spec::UpgradeType::kIncremental, 25, step, 10s};
    Begin();
  }

  Stage Now() { return {Cluster("c1").percent, Cluster("c2").percent, Split().pending_percent}; }

  // Until no cluster is pending.
  std::vector<Stage> Stages() {
    std::vector<Stage> stages;
    Pass(100ms);
    PassUntil([&] {
      if (Split().pending.empty()) return true;
      if (stages.empty() || stages.back() != Now()) stages.push_back(Now());
      return false;
    });
    return stages;
  }

  void UpgradeAsFarAs(Stage stage) {
    Upgrade(2);
    Pass(100ms);
    PassUntil([&] { return Now() == stage; });
  }
};

TEST_F(Upgrades, AServeConfigChangesInPlace) {
  Begin();
  config.apps = {AppOf("a", 6)};
  Deploy();
  Pass(5s);
  EXPECT_EQ(Made(), 1);
  EXPECT_EQ(Cluster("c1").RoomHeld(), 6);
}

TEST_F(Upgrades, AClusterConfigMakesANewClusterWhichAloneGetsTheNewApplications) {
  Begin();
  config.apps = {AppOf("b", 2)};
  Upgrade(2);
  Pass(1s);
  EXPECT_EQ(Cluster("c1").target.apps.at(0).config.name, "a");
  EXPECT_EQ(Cluster("c2").target.apps.at(0).config.name, "b");
  EXPECT_EQ(Split(), (protocol::Split{.active = "c1", .pending = "c2"}));
  EXPECT_TRUE(ConditionOf("UpgradeInProgress").holds);
  Pass(2s);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c2", .retiring = {"c1"}}));
  EXPECT_FALSE(ConditionOf("UpgradeInProgress").holds);
}

TEST_F(Upgrades, AnEmptyListOfApplicationsIsNotReady) {
  Begin();
  config.apps.clear();
  Upgrade(2);
  Pass(1h);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c1", .pending = "c2"}));
  EXPECT_THAT(ConditionOf("UpgradeInProgress").message, HasSubstr("no application"));
}

TEST_F(Upgrades, NoneKeepsTheClusterAndStillUpdatesItsApplications) {
  config.service.upgrade.type = spec::UpgradeType::kNone;
  Begin();
  config.apps = {AppOf("a", 6)};
  Upgrade(2);
  Pass(1min);
  EXPECT_EQ(Made(), 1);
  EXPECT_EQ(Cluster("c1").RoomHeld(), 6);
  EXPECT_EQ(Cluster("c1").target.apps.at(0).code.env_vars.at("VERSION"), "1");
  EXPECT_TRUE(ConditionOf("ClusterConfigDeferred").holds);
}

TEST_F(Upgrades, AnAppendedWorkerGroupOrAColdStartTakesNone) {
  config.cluster.identity = "[1]";
  Begin();
  config.cluster.identity = "[1,2]";
  Deploy();
  config.nothing_runs = true;
  Upgrade(2);
  Pass(1min);
  EXPECT_EQ(Made(), 1);
  EXPECT_EQ(Cluster("c1").target.apps.at(0).code.env_vars.at("VERSION"), "2");
}

TEST_F(Upgrades, ARevertDropsThePendingClusterAndAnotherChangeReplacesIt) {
  Begin();
  Upgrade(2);
  Upgrade(3);
  Pass(1s);
  EXPECT_EQ(Split().pending, "c3");
  Upgrade(1);
  Pass(5s);
  EXPECT_THAT(Existing(), ElementsAre("c1"));
}

TEST_F(Upgrades, IncrementalNeedsOnlyTheSurgeOfSpareRoom) {
  BeginIncremental(/*step=*/15);
  Upgrade(2);
  const std::vector<Stage> expected{{100, 25, 0},  {100, 25, 15}, {100, 25, 25}, {75, 25, 25},
                                    {75, 50, 25},  {75, 50, 40},  {75, 50, 50},  {50, 50, 50},
                                    {50, 75, 50},  {50, 75, 65},  {50, 75, 75},  {25, 75, 75},
                                    {25, 100, 75}, {25, 100, 90}, {25, 100, 100}};
  EXPECT_EQ(Stages(), expected);
  EXPECT_EQ(Split().active, "c2");
  // Eight steps, each of which is watched for an interval.
  EXPECT_NEAR(ToSeconds(LastSwitch().time.time_since_epoch()), 5 + 2 + 80, 0.5);
}

TEST_F(Upgrades, ASlowStarterHasNoShareAndTheOldClusterKeepsItsSize) {
  BeginIncremental();
  world.start_time = 10s;
  Upgrade(2);
  Pass(9900ms);
  EXPECT_EQ(Now(), (Stage{100, 25, 0}));
  Pass(200ms);
  EXPECT_EQ(Split().pending_percent, 25);
}

TEST_F(Upgrades, ARollbackMidwayRunsTheStepsMirrored) {
  Begin();
  BeginIncremental();
  UpgradeAsFarAs({50, 75, 50});
  world.Edit([&](const auto& record) { return WithRollback(record, 1, world.universe.now()); });
  EXPECT_EQ(ConditionOf("RollbackInProgress").reason, "DesiredClusterSpecChanged");
  const std::vector<Stage> expected{
      {50, 50, 50}, {75, 50, 50}, {75, 50, 25}, {75, 25, 25}, {100, 25, 25}};
  EXPECT_EQ(Stages(), expected);
  EXPECT_EQ(LastSwitch().kind, SwitchKind::kRollback);
}

TEST_F(Upgrades, RestoringThePendingConfigCallsTheRollbackOff) {
  BeginIncremental();
  UpgradeAsFarAs({50, 75, 50});
  Upgrade(1);
  Pass(5s);
  Upgrade(2);
  Pass(2min);
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Upgrades, ErrorsBringTrafficBackAndNothingIsTriedUntilTheNextDeploy) {
  BeginIncremental();
  Upgrade(2, Flaw::kAnswersErrors);
  Pass(10min);
  EXPECT_THAT(Existing(), ElementsAre("c1"));
  EXPECT_EQ(Cluster("c1").RoomHeld(), 4);
  EXPECT_EQ(LastSwitch().kind, SwitchKind::kRollback);
  EXPECT_THAT(ConditionOf("UpgradeFailed").message, HasSubstr("with 5xx"));
  EXPECT_EQ(Made(), 2);
  Deploy();
  EXPECT_EQ(Made(), 3);
}

TEST_F(Upgrades, ErrorsThatBothClustersGiveChangeNothing) {
  world.background_error_rate = 0.3;
  BeginIncremental();
  Upgrade(2);
  Pass(3min);
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Upgrades, GivenRoomTheOldClusterGrowsBeforeAllTrafficReturns) {
  config.service.app_unhealthy_limit = 20s;
  BeginIncremental();
  world.SetRoom(8);
  UpgradeAsFarAs({50, 75, 50});
  Cluster("c2").SetSick(true);
  PassUntil([&] { return Cluster("c1").percent == 100; });
  Pass(1s);
  EXPECT_EQ(Split().pending_percent, 50);
  Pass(2s);
  EXPECT_EQ(Split().pending, "");
}

TEST_F(Upgrades, WithoutRoomTrafficReturnsFirst) {
  config.service.app_unhealthy_limit = 20s;
  BeginIncremental();
  UpgradeAsFarAs({50, 75, 50});
  Cluster("c2").SetSick(true);
  Pass(21s);
  EXPECT_EQ(Split().pending, "");
  Pass(5s);
  EXPECT_EQ(Cluster("c1").RoomHeld(), 4);
}

TEST_F(Upgrades, RequestsDoNotWaitForANewClusterThatHasLostItsReplicas) {
  BeginIncremental();
  UpgradeAsFarAs({75, 25, 25});
  Cluster("c2").KillReplicas();
  Pass(100ms);
  EXPECT_EQ(Now(), (Stage{100, 25, 0}));
  Pass(3min);
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Upgrades, TrafficComesBackEvenAfterTheSwitchWhileTheOldClusterLingers) {
  world.gateway.requests_per_second = 40;
  Begin();
  Upgrade(2, Flaw::kAnswersErrors);
  PassUntil([&] { return Split().active == "c2"; });
  Pass(10s);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c1"}));
  EXPECT_TRUE(ConditionOf("UpgradeFailed").holds);
}

TEST_F(Upgrades, ANewClusterThatLosesItsReplicasAfterTheSwitchGivesTheTrafficBackMeanwhile) {
  Begin();
  Upgrade(2);
  PassUntil([&] { return Split().active == "c2"; });
  Cluster("c2").KillReplicas();
  Pass(100ms);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c1", .pending = "c2"}));
  Pass(5min);
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Upgrades, DeletingAnApplicationReachesTheOldClusterToo) {
  config.apps.push_back(AppOf("b", 1));
  Begin();
  Upgrade(2);
  world.Edit([&](const auto& record) { return WithoutApp(record, "b", world.universe.now()); });
  Pass(100ms);
  EXPECT_EQ(Cluster("c1").target.apps.size(), 1);
}

}  // namespace
}  // namespace muster::service::model
