#include "fixture.h"

namespace muster::task_sim {
namespace {

using Leases = Cluster;

TEST_F(Leases, ReuseAWarmWorkerThatHoldsNoRoomMeanwhile) {
  AddNode("a");
  const LeaseId first = Ask();
  const Epoch worker = WorkerOf(first);
  EXPECT_EQ(FreeCpus(), 0);
  Release(first);
  EXPECT_EQ(FreeCpus(), 1);
  EXPECT_EQ(WorkerOf(Ask()), worker);
  EXPECT_EQ(FreeCpus(), 0);
}

TEST_F(Leases, ShareNoWorkerBetweenJobs) {
  AddNode("a");
  const LeaseId first = Ask();
  const Epoch worker = WorkerOf(first);
  Release(first);
  DriverModel& other = world.AddScript();
  const LeaseId theirs = other.Ask("{}");
  Settle();
  EXPECT_NE(other.leases.at(theirs).granted.value().worker.id, worker);
}

TEST_F(Leases, LetIdleWorkersGoUnlessTheyHoldValues) {
  AddNode("a", 2);
  const LeaseId plain = Ask();
  const LeaseId owning = Ask();
  DriverModel& owner = world.DriverIn(WorkerOf(owning));
  owner.SetState({.pinned = true});
  Release(plain);
  Release(owning);
  Settle(200s);
  ASSERT_EQ(engine.bookings.size(), 1);
  EXPECT_EQ(engine.bookings.begin()->first, owner.worker());
  owner.SetState({});
  Settle();
  EXPECT_TRUE(engine.bookings.empty());
}

TEST_F(Leases, KeepAtMost64IdleWorkers) {
  AddNode("a");
  for (int i = 0; i < 70; ++i) driver.Ask(R"({"num_cpus": 0})");
  Settle();
  ASSERT_EQ(engine.bookings.size(), 70);
  while (!driver.leases.empty()) driver.Release(driver.leases.begin()->first);
  Settle();
  EXPECT_EQ(engine.bookings.size(), 64);
}

TEST_F(Leases, NeverHandOutARetiredWorkerThatStillHoldsValues) {
  AddNode("a");
  const LeaseId first = Ask();
  const Epoch retired = WorkerOf(first);
  world.DriverIn(retired).SetState({.pinned = true});
  Settle();
  driver.Release(first, /*retire=*/true);
  const LeaseId second = Ask();
  EXPECT_EQ(NodeOf(second), "a");
  EXPECT_NE(WorkerOf(second), retired);
  EXPECT_TRUE(engine.bookings.at(retired).Running());
}

TEST_F(Leases, LendTheCpuOfABlockedTaskButNotItsGpu) {
  AddNode("a", 1, {}, 1);
  DriverModel& parent = world.DriverIn(WorkerOf(Ask(R"({"num_gpus": 1})")));
  const LeaseId with_gpu = parent.Ask(R"({"num_gpus": 1})");
  const LeaseId child = parent.Ask("{}");
  Settle();
  ASSERT_FALSE(parent.leases.at(child).granted);
  parent.SetState({.blocked = true});
  Settle();
  EXPECT_TRUE(parent.leases.at(child).granted);
  EXPECT_FALSE(parent.leases.at(with_gpu).granted);
  parent.Release(child);
  parent.SetState({});
  EXPECT_EQ(FreeCpus(), 0);
}

TEST_F(Leases, SayWhyAnInfeasibleRequestWaitsUntilANodeComes) {
  AddNode("a");
  const LeaseId lease = Ask(R"({"num_gpus": 1})");
  EXPECT_TRUE(WaitOf(lease).infeasible);
  EXPECT_THAT(WaitOf(lease).reason, HasSubstr("no GPU"));
  AddNode("b", 1, {}, 1);
  Settle();
  EXPECT_EQ(NodeOf(lease), "b");
}

TEST_F(Leases, OutliveTheController) {
  AddNode("a");
  const LeaseId running = Ask();
  const LeaseId waiting = Ask();
  const Epoch worker = WorkerOf(running);
  RestartController();
  EXPECT_FALSE(driver.leases.at(running).broken);
  EXPECT_EQ(NodeOf(waiting), "");
  Release(running);
  EXPECT_EQ(WorkerOf(waiting), worker);
}

TEST_F(Leases, AreFreedWhenTheirDriverDiesWhileNoControllerRuns) {
  AddNode("a", 3);
  DriverModel& parent = world.DriverIn(WorkerOf(Ask()));
  parent.Ask("{}");
  Release(Ask());
  world.controller.Crash();
  driver.Die();
  Settle();
  world.referee.CheckEmpty();
}

TEST_F(Leases, OfALiveDriverThatNeverComesBackAreFreedInTheEnd) {
  AddNode("a");
  Ask();
  world.controller.Crash();
  driver.dismissed = "it has shut down";
  Settle(50s);
  EXPECT_EQ(engine.bookings.size(), 1);
  Settle(20s);
  world.referee.CheckEmpty();
}

TEST_F(Leases, EndWithTheKillOfAWorkerThatCannotBeReached) {
  AddNode("a");
  const LeaseId lease = Ask();
  world.referee.OnDeath(WorkerOf(lease), Ending::kWorkerDied);
  driver.Say(protocol::LeaseBroken{lease});
  Settle();
  EXPECT_THAT(EndOf(lease).reason, HasSubstr("could not be reached"));
}

TEST_F(Leases, GetAnotherWorkerElsewhereIfOneNeverListens) {
  AddNode("a");
  engine.broken_nodes = {"a"};
  EXPECT_EQ(EndOf(Ask()).ending, Ending::kStartFailed);
  AddNode("b");
  EXPECT_EQ(NodeOf(Ask()), "b");
}

TEST_F(Leases, RunOnThroughADrainUntilItsDeadline) {
  AddNode("a", 2);
  const LeaseId running = Ask();
  Release(Ask());
  engine.Drain("a", world.universe.now() + 8s);
  Settle();
  EXPECT_EQ(engine.bookings.size(), 1);
  EXPECT_EQ(driver.leases.at(running).granted.value().reuse_for, 0ms);
  Settle();
  EXPECT_EQ(EndOf(running).ending, Ending::kPreempted);
  EXPECT_THAT(WaitOf(Retry(running)).reason, HasSubstr("draining"));
}

TEST_F(Leases, BringTheOutputOfNestedWorkersToTheScriptOnce) {
  AddNode("a", 2);
  DriverModel& parent = world.DriverIn(WorkerOf(Ask()));
  const LeaseId child = parent.Ask("{}");
  Settle();
  engine.Print(parent.leases.at(child).granted.value().worker.id, "hello\n");
  Settle();
  RestartController();
  EXPECT_EQ(driver.output, "hello\n");
  EXPECT_EQ(parent.output, "");
}

TEST_F(Leases, AreGoneByTheTimeALeavingDriverIsAnswered) {
  AddNode("a");
  Ask();
  driver.Say(protocol::Leave{});
  while (!driver.dismissed) ASSERT_TRUE(world.universe.RunNext());
  world.referee.CheckEmpty();
}

TEST_F(Leases, EndInASuspensionExceptThoseOfAReplica) {
  AddNode("a", 2);
  Ask();
  DriverModel& replica = world.AddScript("", /*replica=*/true);
  const LeaseId kept = replica.Ask("{}");
  replica.CreateActor(R"({"lifetime": "detached"})");
  world.referee.OnSuspension();
  world.controller.Suspend(true);
  const DriverModel& late = world.AddScript();
  Settle();
  EXPECT_THAT(driver.dismissed.value(), HasSubstr("cluster sim is being stopped"));
  EXPECT_THAT(late.dismissed.value(), HasSubstr("cluster sim is being stopped"));
  EXPECT_TRUE(replica.leases.at(kept).granted);
  replica.Die();
  Settle();
  world.referee.CheckEmpty();
}

TEST_F(Leases, LeaveNothingBehindHoweverManyThereWere) {
  AddNode("a");
  Release(Ask());
  const std::size_t records = world.controller.store.size();
  for (int i = 0; i < 200; ++i) {
    const LeaseId lease = Ask();
    Release(i % 10 == 0 ? CrashAndRetry(lease) : lease);
  }
  EXPECT_EQ(world.controller.store.size(), records);
  EXPECT_TRUE(world.controller.state().drivers.at(driver.id()).leases.empty());
  EXPECT_EQ(world.controller.state().workers.size(), 1);
}

TEST_F(Leases, ShrugOffMessagesAboutWhatDoesNotExist) {
  AddNode("a");
  for (const protocol::FromDriver& message : std::initializer_list<protocol::FromDriver>{
           protocol::ReleaseLease{7}, protocol::LeaseBroken{-1}, protocol::WorkerState{true},
           protocol::StartActor{"x"}, protocol::KillActor{""}, protocol::RemoveGroup{""},
           protocol::CreateActor{.actor = "../x"}, protocol::CreateGroup{.options = "["}}) {
    driver.Say(message);
  }
  EXPECT_THAT(EndOf(Ask(R"({"num_cpus": -1})")).reason, HasSubstr("'num_cpus' must be"));
  EXPECT_EQ(NodeOf(Ask()), "a");
  EXPECT_TRUE(world.controller.state().actors.empty());
}

}  // namespace
}  // namespace muster::task_sim
