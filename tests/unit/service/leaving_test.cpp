#include "story.h"

namespace muster::service::model {
namespace {

class Leaving : public Story {
 protected:
  // How long after the switch the old cluster is told to stop its replicas.
  double SecondsUntilEmptying() {
    Upgrade(2);
    PassUntil([&] { return Split().active == "c2"; });
    return ToSeconds(PassUntil([&] { return Cluster("c1").target.apps.empty(); }));
  }
};

TEST_F(Leaving, AnIdleClusterStaysForTheDeletionDelay) {
  Begin();
  EXPECT_NEAR(SecondsUntilEmptying(), 60, 0.2);
  Pass(3s);
  EXPECT_EQ(Split(), (protocol::Split{.active = "c2"}));
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Leaving, AStreamOutlastsTheDelay) {
  config.service.deletion_delay = 0s;
  Begin();
  world.gateway.OpenStream(15s);
  EXPECT_NEAR(SecondsUntilEmptying(), 13, 0.3);
}

TEST_F(Leaving, ButNotItsGraceTime) {
  config.service.deletion_delay = 0s;
  world.grace = 40s;
  Begin();
  world.gateway.OpenStream(1h);
  EXPECT_NEAR(SecondsUntilEmptying(), 40, 0.1);
}

TEST_F(Leaving, TheDelayDoesNotStartOverWithTheOperator) {
  Begin();
  Upgrade(2);
  Pass(50s);
  world.KillOperator(5s);
  Pass(15s);
  EXPECT_THAT(Existing(), ElementsAre("c2"));
}

TEST_F(Leaving, TheDelayYieldsToAClusterThatWaitsForRoom) {
  world.room = 8;
  Begin();
  Upgrade(2);
  Pass(5s);
  world.RollBack();
  Pass(6s);
  EXPECT_EQ(Split().active, "c3");
}

TEST_F(Leaving, SuspendingSkipsTheDelayAndResumingStartsAfresh) {
  Begin();
  world.gateway.OpenStream(5s);
  config.service.suspend = true;
  Deploy();
  Pass(4s);
  EXPECT_EQ(Split(), (protocol::Split{.retiring = {"c1"}}));
  EXPECT_TRUE(ConditionOf("Suspending").holds);
  Pass(4s);
  EXPECT_TRUE(Existing().empty());
  EXPECT_TRUE(ConditionOf("Suspended").holds);
  EXPECT_FALSE(ConditionOf("Ready").holds);

  config.service.suspend = false;
  Begin();
  EXPECT_EQ(Split().active, "c2");
  EXPECT_TRUE(ConditionOf("Ready").holds);
}

TEST_F(Leaving, AStopThatKeepsTheConfigNeedsNoDiskAndIsUndoneByTheNextOperator) {
  Begin();
  world.disk_full = true;
  world.op->Handle(Stop{});
  PassUntil([&] { return Cluster("c1").RoomHeld() == 0; });
  EXPECT_TRUE(Cluster("c1").target.suspended);
  EXPECT_LE(PassUntil([&] { return !world.op; }), 100ms);
  Pass(5s);
  EXPECT_EQ(Cluster("c1").RoomHeld(), 4);
}

TEST_F(Leaving, AStopThatForgetsEmptiesEveryClusterEvenIfItCannotBeStored) {
  Begin();
  Upgrade(2);
  Pass(1s);
  world.disk_full = true;
  world.op->Handle(Stop{.forget = true});
  PassUntil([&] { return !world.op; });
  for (const char* id : {"c1", "c2"}) EXPECT_TRUE(Cluster(id).target.apps.empty());
}

TEST_F(Leaving, AStopDoesNotWaitForAHungController) {
  Begin();
  Cluster("c1").SetController(Controller::kHung);
  world.op->Handle(Stop{.forget = true});
  EXPECT_TRUE(world.record.intent.apps.empty());
  EXPECT_LE(PassUntil([&] { return !world.op; }), 6s);
}

TEST_F(Leaving, CodeIsKeptWhileAControllerHasNotSaidWhatItUses) {
  config.apps[0].code.working_dir = "v1";
  Begin();
  EXPECT_THAT(world.op->service().CodeNeeded(world.record), testing::Optional(ElementsAre("v1")));
  Cluster("c1").SetController(Controller::kHung);
  Deploy();
  EXPECT_EQ(world.op->service().CodeNeeded(world.record), std::nullopt);
}

}  // namespace
}  // namespace muster::service::model
