#include "fixture.h"

namespace muster::task_sim {
namespace {

using protocol::ActorId;

class Actors : public Cluster {
 protected:
  ActorId Create(const std::string& options = "{}", const std::string& payload = "class") {
    ActorId actor = driver.CreateActor(options, payload);
    Settle();
    return actor;
  }

  const protocol::ActorChanged& Seen(const ActorId& actor) { return driver.actors.at(actor); }
  protocol::WorkerAddress Home(const ActorId& actor) { return Seen(actor).worker.value(); }

  void Crash(const ActorId& actor) {
    engine.KillProcess(Home(actor).id);
    Settle();
  }

  protocol::Answer LookUp(DriverModel& asker, const std::string& name, const std::string& space) {
    asker.Say(protocol::FindActor{.name = name, .space = space});
    Settle();
    return asker.answer.value();
  }
};

TEST_F(Actors, HoldNoCpuByDefaultButNeedANodeWithOne) {
  AddNode("a", 0);
  const ActorId actor = Create();
  EXPECT_THAT(Seen(actor).wait.value().reason, HasSubstr("no CPU"));
  AddNode("b");
  Settle();
  EXPECT_EQ(Home(actor).node, "b");
  EXPECT_EQ(FreeCpus(), 1);
  Ask();
  EXPECT_EQ(Home(Create()).node, "b");
  EXPECT_EQ(Home(Create(On("a", false, R"(, "num_cpus": 0)"))).node, "a");
}

TEST_F(Actors, RestartOnAnotherNodeAsOftenAsAllowed) {
  AddNode("a");
  AddNode("b");
  const ActorId actor = Create(R"({"max_restarts": 1})");
  ASSERT_EQ(Home(actor).node, "a");
  Crash(actor);
  EXPECT_EQ(Seen(actor).state, ActorState::kAlive);
  EXPECT_EQ(Seen(actor).incarnation, 1);
  EXPECT_EQ(Home(actor).node, "b");
  Crash(actor);
  EXPECT_EQ(Seen(actor).state, ActorState::kDead);
  EXPECT_THAT(Seen(actor).reason, HasSubstr("exited with status 1"));
}

TEST_F(Actors, RestartInPlaceIfPinnedOrToldToOrAloneInHavingRoom) {
  AddNode("a", 3);
  AddNode("b");
  for (const std::string& options :
       {On("a", false, R"(, "max_restarts": 1)"),
        On("a", true, R"(, "max_restarts": 1, "retry_placement": "any")"),
        std::string(R"({"max_restarts": 1, "num_cpus": 2})")}) {
    const ActorId actor = Create(options);
    Crash(actor);
    EXPECT_EQ(Home(actor).node, "a") << options;
  }
}

TEST_F(Actors, AreRestartingUntilTheNewConstructorReturns) {
  AddNode("a");
  const ActorId actor = Create(R"({"max_restarts": -1, "num_cpus": 1})");
  engine.RemoveNode("a");
  Settle();
  EXPECT_EQ(Seen(actor).state, ActorState::kRestarting);
  EXPECT_FALSE(Seen(actor).worker);
  EXPECT_TRUE(Seen(actor).wait.value().infeasible);
  AddNode("b");
  while (!Seen(actor).worker) ASSERT_TRUE(world.universe.RunNext());
  EXPECT_EQ(Seen(actor).state, ActorState::kRestarting);
  Settle();
  EXPECT_EQ(Seen(actor).state, ActorState::kAlive);
  EXPECT_EQ(world.DriverIn(Home(actor).id).welcome.value().payload, "class");
}

TEST_F(Actors, SpendNoRestartOnADrain) {
  AddNode("a");
  AddNode("b");
  const ActorId actor = Create(R"({"max_restarts": 1})");
  engine.Drain("a", world.universe.now());
  Settle();
  EXPECT_EQ(Home(actor).node, "b");
  Crash(actor);
  EXPECT_EQ(Seen(actor).incarnation, 2);
  EXPECT_EQ(Seen(actor).state, ActorState::kAlive);
}

TEST_F(Actors, AreKilledForGoodOrForOneIncarnation) {
  AddNode("a");
  const ActorId actor = Create(R"({"max_restarts": -1})");
  for (int repeat = 0; repeat < 2; ++repeat) {
    driver.Say(protocol::KillActor{actor, "once", 0});
    Settle();
    EXPECT_EQ(Seen(actor).incarnation, 1);
  }
  driver.Say(protocol::KillActor{actor, "for good", std::nullopt});
  Settle();
  EXPECT_EQ(Seen(actor).state, ActorState::kDead);
  EXPECT_EQ(Seen(actor).reason, "for good");
  EXPECT_TRUE(engine.bookings.empty());
}

TEST_F(Actors, HaveOneNameInEachNamespaceWhileTheyLive) {
  AddNode("a");
  const ActorId actor = Create(R"({"name": "n"})");
  Create(R"({"name": "n"})");
  EXPECT_THAT(driver.answer.value().error, HasSubstr("'n' is taken in namespace 'space'"));
  Create(R"({"name": "n", "get_if_exists": true})");
  EXPECT_EQ(driver.answer.value().actor.value().actor, actor);

  DriverModel& stranger = world.AddScript();
  EXPECT_THAT(LookUp(stranger, "n", "").error, HasSubstr("no live actor is named 'n'"));
  EXPECT_EQ(LookUp(stranger, "n", "space").actor.value().description, "methods");
  Crash(actor);
  EXPECT_EQ(Seen(Create(R"({"name": "n"})")).state, ActorState::kAlive);
}

TEST_F(Actors, OutliveTheControllerAndIfDetachedTheirCreator) {
  AddNode("a");
  Create();
  const Epoch worker = Home(Create(R"({"name": "n", "lifetime": "detached"})")).id;
  world.controller.Crash();
  driver.Die();
  Settle();
  ASSERT_EQ(engine.bookings.size(), 1);
  EXPECT_TRUE(engine.bookings.at(worker).Running());
  EXPECT_TRUE(LookUp(world.AddScript("space"), "n", "").actor);
}

TEST_F(Actors, CannotRestartWithoutTheCreatorWhoHadTheirArguments) {
  AddNode("a");
  const Epoch worker = Home(Create(R"({"lifetime": "detached", "max_restarts": 1})", "")).id;
  driver.Die();
  Settle();
  engine.KillProcess(worker);
  Settle();
  world.referee.CheckEmpty();
}

TEST_F(Actors, OfAFinishedTaskLiveUntilTheJobEnds) {
  AddNode("a");
  const LeaseId lease = Ask();
  DriverModel& task = world.DriverIn(WorkerOf(lease));
  const ActorId actor = task.CreateActor("{}");
  Release(lease);
  Settle(200s);
  EXPECT_EQ(task.actors.at(actor).state, ActorState::kAlive);
  driver.Die();
  Settle();
  world.referee.CheckEmpty();
}

TEST_F(Actors, AreRememberedAfterDeathOnlyUpToABound) {
  for (int i = 0; i < 1010; ++i) {
    const ActorId actor = fmt::format("x{}", i);
    driver.Say(protocol::CreateActor{.actor = actor});
    driver.Say(protocol::KillActor{actor, "killed", std::nullopt});
  }
  Settle();
  EXPECT_EQ(world.controller.state().actors.size(), 1000);
}

}  // namespace
}  // namespace muster::task_sim
