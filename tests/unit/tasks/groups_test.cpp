#include "fixture.h"

namespace muster::task_sim {
namespace {

using protocol::GroupId;
using protocol::GroupState;
using testing::ElementsAre;

class Groups : public Cluster {
 protected:
  // Of two bundles.
  GroupId Create(const std::string& strategy, const std::string& bundle = R"({"CPU": 1})",
                 const std::string& more = "") {
    GroupId group = driver.CreateGroup(
        fmt::format(R"({{"bundles": [{0}, {0}], "strategy": "{1}"{2}}})", bundle, strategy, more));
    Settle();
    return group;
  }

  static std::string In(const GroupId& group, int bundle = -1, const std::string& more = "") {
    return fmt::format(
        R"({{"scheduling_strategy": {{"placement_group": {{"id": "{}", "bundle_index": {}}}}}{}}})",
        group, bundle, more);
  }

  const protocol::GroupChanged& Seen(const GroupId& group) { return driver.groups.at(group); }
};

TEST_F(Groups, FollowTheirStrategy) {
  AddNode("a", 8);
  EXPECT_THAT(Seen(Create("SPREAD")).nodes, ElementsAre("a", "a"));
  const GroupId strict = Create("STRICT_SPREAD");
  EXPECT_EQ(Seen(strict).state, GroupState::kPending);
  EXPECT_TRUE(Seen(strict).wait.value().infeasible);
  AddNode("b", 8);
  Settle();
  EXPECT_EQ(Seen(strict).state, GroupState::kCreated);
  const auto packed = Seen(Create("PACK")).nodes;
  EXPECT_EQ(packed[0], packed[1]);
  EXPECT_EQ(Seen(Create("STRICT_PACK", R"({"CPU": 5})")).state, GroupState::kPending);
}

TEST_F(Groups, ShareOutTheirRoomAndNoMore) {
  AddNode("a", 3);
  const GroupId group = Create("PACK");
  const LeaseId first = Ask(In(group, 1));
  const LeaseId second = Ask(In(group, 1));
  EXPECT_EQ(NodeOf(first), "a");
  EXPECT_THAT(WaitOf(second).reason, HasSubstr("are full"));
  EXPECT_EQ(NodeOf(Ask(In(group))), "a");
  EXPECT_EQ(FreeCpus(), 1);
  world.DriverIn(WorkerOf(first)).SetState({.blocked = true});
  Settle();
  EXPECT_EQ(NodeOf(second), "a");
}

TEST_F(Groups, GiveEachTaskItsOwnGpu) {
  AddNode("a", 4, {}, 4);
  const GroupId group = Create("PACK", R"({"CPU": 2, "GPU": 2})");
  const auto gpus = [&] {
    const Epoch worker = WorkerOf(Ask(In(group, 0, R"(, "num_gpus": 1)")));
    return engine.bookings.at(worker).request.inside.value().gpus;
  };
  EXPECT_THAT(gpus(), ElementsAre(0));
  RestartController();
  EXPECT_THAT(gpus(), ElementsAre(1));
}

TEST_F(Groups, RefuseWhatFitsNoBundle) {
  AddNode("a", 4);
  const GroupId group = Create("PACK");
  driver.Say(protocol::CheckTask{.options = In(group, -1, R"(, "num_cpus": 2)")});
  Settle();
  EXPECT_THAT(driver.answer.value().error, HasSubstr("do not fit any bundle"));
  EXPECT_THAT(EndOf(Ask(In(group, 2))).reason, HasSubstr("has no bundle 2"));
}

TEST_F(Groups, MoveARetryToAnotherBundleUnlessItNamesOne) {
  AddNode("a");
  AddNode("b");
  const GroupId group = Create("STRICT_SPREAD");
  const LeaseId moved = CrashAndRetry(Ask(In(group)));
  EXPECT_EQ(NodeOf(moved), Seen(group).nodes[1]);
  EXPECT_EQ(NodeOf(CrashAndRetry(Ask(In(group, 0)))), Seen(group).nodes[0]);
}

TEST_F(Groups, PlaceOnlyTheirLostBundlesAgain) {
  AddNode("a", 2);
  AddNode("b", 2);
  const GroupId group = Create("STRICT_SPREAD");
  ASSERT_THAT(Seen(group).nodes, ElementsAre("a", "b"));
  const LeaseId survivor = Ask(In(group, 0));
  const LeaseId lost = Ask(In(group, 1));
  engine.RemoveNode("b");
  const LeaseId retry = Retry(lost);
  EXPECT_EQ(Seen(group).state, GroupState::kRescheduling);
  EXPECT_THAT(WaitOf(retry).reason, HasSubstr("its placement group needs"));
  AddNode("c");
  Settle();
  EXPECT_THAT(Seen(group).nodes, ElementsAre("a", "c"));
  EXPECT_EQ(NodeOf(retry), "c");
  EXPECT_FALSE(driver.leases.at(survivor).broken);
}

TEST_F(Groups, TakeTheirTasksAndActorsWithThem) {
  AddNode("a", 2);
  const GroupId group = Create("PACK");
  const LeaseId running = Ask(In(group, 0));
  const LeaseId waiting = Ask(In(group, 0));
  const auto actor = driver.CreateActor(In(group, 1, R"(, "max_restarts": -1)"));
  Settle();
  driver.Say(protocol::RemoveGroup{group});
  Settle();
  EXPECT_EQ(EndOf(running).ending, Ending::kGroupRemoved);
  EXPECT_EQ(EndOf(waiting).ending, Ending::kGroupRemoved);
  EXPECT_EQ(EndOf(Ask(In(group))).ending, Ending::kGroupRemoved);
  EXPECT_EQ(driver.actors.at(actor).state, ActorState::kDead);
  EXPECT_EQ(Seen(group).state, GroupState::kRemoved);
  EXPECT_EQ(FreeCpus(), 2);
}

TEST_F(Groups, HaveUniqueNamesAndOutliveTheirCreatorOnlyIfDetached) {
  AddNode("a", 4);
  Create("PACK");
  const GroupId kept = Create("PACK", R"({"CPU": 1})", R"(, "name": "g", "lifetime": "detached")");
  Create("PACK", R"({"CPU": 1})", R"(, "name": "g")");
  EXPECT_THAT(driver.answer.value().error, HasSubstr("named 'g' already exists"));
  driver.Die();
  DriverModel& next = world.AddScript("space");
  next.Say(protocol::FindGroup{.name = "g"});
  Settle();
  EXPECT_EQ(next.answer.value().group.value().group, kept);
  EXPECT_EQ(engine.bookings.size(), 1);
}

}  // namespace
}  // namespace muster::task_sim
