// What only Kubernetes does to the core: Pods that take their time, and gateways that leave.
#include <algorithm>
#include <deque>

#include <gmock/gmock.h>

#include "core/cluster.h"
#include "core/status.h"

namespace muster::core {
namespace {

using protocol::Relief;
using testing::ElementsAre;
using testing::IsEmpty;

// Runners obey at once, and of the two gateways "quick" always confirms.
class SlowEngineTest : public testing::Test {
 protected:
  SlowEngineTest() {
    Deploy("one", 3);
    for (const Epoch epoch : std::exchange(asked, {})) Grant(epoch);
  }

  void Deploy(const std::string& command, int replicas) {
    spec::Submission app{.revision = ++revision_};
    app.config.deployments = {{"D", R"({"command":[")" + command + R"("],"num_replicas":)" +
                                        std::to_string(replicas) + "}"}};
    Feed(protocol::Target{.revision = revision_, .apps = {app}});
  }

  void Wait(Epoch epoch, Relief relief) {
    Feed(protocol::ReservationWaiting{epoch, relief, "why"});
  }

  void Grant(Epoch epoch) {
    Feed(protocol::ReservationHeld{epoch, {{.node = "a"}}, {"a"}});
    Feed(protocol::RunnerReported{.epoch = epoch});
  }

  void Feed(const Input& first) {
    for (inbox_ = {first}; !inbox_.empty(); inbox_.pop_front()) {
      for (const Command& command : cluster_.Handle(inbox_.front(), Time()).commands) Obey(command);
    }
  }

  [[nodiscard]] std::string Message() const {
    return StatusOf(cluster_.state(), Time()).apps.front().deployments.front().message;
  }

  [[nodiscard]] std::vector<protocol::Concern> Concerns() const {
    return StatusOf(cluster_.state(), Time()).concerns;
  }

  std::vector<Epoch> asked;
  std::vector<Epoch> released;
  bool other_confirms = true;

 private:
  void Obey(const Command& command) {
    if (const auto* reserve = std::get_if<Reserve>(&command)) {
      asked.push_back(reserve->request.epoch);
    } else if (const auto* release = std::get_if<Release>(&command)) {
      released.push_back(release->epoch);
      inbox_.emplace_back(protocol::ReservationGone{release->epoch});
    } else if (const auto* to = std::get_if<SendOrders>(&command)) {
      const auto phase =
          to->orders.stop_within ? protocol::Phase::kExited : protocol::Phase::kReady;
      inbox_.emplace_back(
          protocol::RunnerReported{to->epoch, 0, {phase, true, 1, to->orders.settings}});
    } else if (const auto* routes = std::get_if<SendRoutes>(&command)) {
      if (routes->gateway != "quick" && !other_confirms) return;
      inbox_.emplace_back(GatewayConfirmed{routes->gateway, {1, routes->update.sequence}});
    }
  }

  static Cluster Connected() {
    Cluster cluster{"c", 1, {"other", "quick"}};
    for (const char* name : {"other", "quick"})
      std::ignore = cluster.Handle(GatewayConnected{name}, Time());
    return cluster;
  }

  Cluster cluster_ = Connected();
  std::deque<Input> inbox_;
  std::int64_t revision_ = 0;
};

TEST_F(SlowEngineTest, ASlotThatWasEmptiedKeepsItsTurnUntilItsSuccessorRuns) {
  Deploy("two", 3);
  ASSERT_THAT(asked, testing::SizeIs(1));
  const Epoch successor = asked.front();
  Wait(successor, Relief::kReplaced);
  EXPECT_THAT(released, ElementsAre(1));
  Wait(successor, Relief::kTime);
  EXPECT_THAT(asked, ElementsAre(successor));
  EXPECT_THAT(Message(), testing::HasSubstr("No process yet for 1 replica: why"));
  Grant(successor);
  EXPECT_THAT(asked, testing::SizeIs(2));
}

TEST_F(SlowEngineTest, RoomThatWasFreedAndWentToOthersIsATrouble) {
  Deploy("two", 3);
  Wait(asked.front(), Relief::kReplaced);
  Feed(protocol::ReservationWaiting{asked.front(), Relief::kReplaced, "needs a GPU", "add a node"});
  const protocol::Concern worst = Concerns().at(0);
  EXPECT_EQ(worst.kind, "no_room");
  EXPECT_EQ(worst.severity, Severity::kWarning);
  EXPECT_EQ(worst.cure, "Add a node.");
}

TEST_F(SlowEngineTest, ALostRankWithNoRoomIsATroubleEvenWhileAnotherStops) {
  Feed(protocol::ReservationLost{.epoch = 1, .reason = "its node is gone"});
  Feed(protocol::ReservationWaiting{asked.front(), Relief::kOthers, "needs a GPU", "add a node"});
  other_confirms = false;
  Feed(protocol::ReservationLost{.epoch = 2, .reason = "its node is gone"});
  const std::vector<protocol::Concern> concerns = Concerns();
  ASSERT_THAT(concerns, testing::Contains(testing::Field(&protocol::Concern::kind, "stopping")));
  const auto no_room = std::ranges::find(concerns, "no_room", &protocol::Concern::kind);
  ASSERT_NE(no_room, concerns.end());
  EXPECT_EQ(no_room->severity, Severity::kWarning);
}

TEST_F(SlowEngineTest, AStartThatIsAMoveSaysSo) {
  Feed(protocol::NodesDraining{{{.node = "a"}}});
  EXPECT_EQ(Concerns().at(0).cause, "Each is starting. That is a move off draining node a.");
}

TEST_F(SlowEngineTest, AVersionWhoseContainersAreKilledForMemoryIsHalted) {
  Deploy("two", 3);
  for (int strike = 0; strike < 3; ++strike) {
    ASSERT_THAT(asked, testing::SizeIs(strike + 1));
    const Epoch epoch = asked.back();
    Feed(protocol::ReservationHeld{epoch, {{.node = "b"}}, {"b"}});
    Feed(protocol::ReservationLost{
        .epoch = epoch, .reason = "its container was killed\nloading", .out_of_memory = true});
  }
  const std::vector<protocol::Concern> concerns = Concerns();
  EXPECT_EQ(concerns.at(0).kind, "out_of_memory");
  EXPECT_THAT(concerns.at(0).cause, testing::StartsWith("It was lost: its container was killed. "));
  EXPECT_EQ(concerns.at(0).detail, "loading");
  EXPECT_THAT(concerns.at(0).nodes, ElementsAre("b"));
  EXPECT_EQ(concerns.at(1).kind, "halted");
}

TEST_F(SlowEngineTest, AGatewayThatLeavesIsNoLongerWaitedFor) {
  other_confirms = false;
  Deploy("one", 2);
  EXPECT_THAT(released, IsEmpty());
  Feed(GatewaysChanged{{"quick"}});
  EXPECT_THAT(released, ElementsAre(3));
}

}  // namespace
}  // namespace muster::core
