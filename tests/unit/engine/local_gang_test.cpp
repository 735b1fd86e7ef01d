// Reservations with several runners, or several bundles.
#include <csignal>

#include "engine/local/ports.h"
#include "local_platform.h"

namespace muster::engine {
namespace {

using namespace std::chrono_literals;
using protocol::Phase;
using testing::ElementsAre;
using testing::IsEmpty;

class LocalGangTest : public LocalTest {
 protected:
  // A command that never listens.
  static protocol::Orders Follower(int member, const std::string& script = "exec sleep 99") {
    protocol::Orders orders = Shell(1, script);
    orders.identity.replica = "r" + std::to_string(member);
    orders.identity.gang = {.rank = member, .takes_requests = false};
    return orders;
  }
};

TEST_F(LocalGangTest, AFollowerNeedsNoPortAndIsHealthyUntilItEnds) {
  Rig rig(*this, loop);
  protocol::Orders orders = Follower(0, "sleep 0.3; exit 3");
  orders.settings.tuning.health_check_period = 1ms;
  rig.Launch(orders);
  const protocol::Report report = rig.Await(1, Phase::kExited);
  EXPECT_TRUE(report.was_ready);
  EXPECT_EQ(report.failure, "The process exited with status 3.");
}

TEST_F(LocalGangTest, TheSiblingsOfALostMemberReportAndObeyUnderEveryTerm) {
  AddNode({"c", kOneCpu});
  std::optional<Rig> rig(std::in_place, *this, loop);
  rig->Hold({1, OneCpuEach(3), "g"});
  Runner(1, 1).Signal(SIGKILL);
  rig->Until([&] { return !rig->lost.empty(); });
  (*rig)->Send(1, 0, Follower(0));
  rig->Await(1, Phase::kReady, 0);
  EXPECT_THAT(rig->lost_members, ElementsAre(std::pair(1, 1)));

  rig.emplace(*this, loop, 2);
  EXPECT_THAT(rig->lost_members, ElementsAre(std::pair(1, 1)));
  EXPECT_EQ(rig->held.at(1).size(), 3);
  rig->Await(1, Phase::kIdle, 2);
  (*rig)->Send(1, 2, Follower(2));
  rig->Await(1, Phase::kReady, 2);
  Runner(1, 0).Signal(SIGKILL);
  rig->Until([&] { return rig->lost_members.contains({1, 0}); });
  rig->ReleaseAndWait(1);
  EXPECT_EQ(ProcessCount(), 0);
}

TEST_F(LocalGangTest, NoRoomIsFreedBeforeTheLastMemberIsGone) {
  Rig rig(*this, loop);
  rig.Hold({1, OneCpuEach(2), "g"});
  rig->Send(1, 1, Follower(1, Family()));
  rig.Until([&] { return ProcessCount() == 2 + kFamilySize; });
  const ProcessMatch family{.environment_entry =
                                "MUSTER_RUNNER=" + layout.RunnerSocket("one", 1, 1)};
  Runner(1, 1).Signal(SIGSTOP);
  rig->Reserve({2, OneCpuEach(1), "other"});
  rig->Release(1);
  rig.Until([&] { return rig.held.contains(2); });
  EXPECT_EQ(FindProcesses(family).size(), 0);
}

TEST_F(LocalGangTest, AGangThatLosesANodeBeforeItHasStartedStartsNoMember) {
  Rig(*this, loop).Hold({1, OneCpuEach(2), "g"});
  BookingRecord booking = Booking(1);
  booking.started = false;
  ledger.Write([&] { ledger.Put(booking); });
  RemoveNode("b");

  Rig rig(*this, loop, 2);
  EXPECT_EQ(rig.lost.at(1), "its node b was removed");
  EXPECT_EQ(rig.lost_members.size(), 2);
  EXPECT_THAT(rig.held, IsEmpty());
  rig.Until([&] { return ProcessCount() == 0; });
}

TEST_F(LocalGangTest, TheFirstRunnerHoldsTheClaimOnTheRendezvousPort) {
  std::optional<Rig> rig(std::in_place, *this, loop);
  rig->Hold({.epoch = 1, .bundles = OneCpuEach(2), .rendezvous = true});
  const int port = rig->holdings.at(1).rendezvous_port;
  rig.reset();
  EXPECT_FALSE(ClaimPort(port));
}

TEST_F(LocalGangTest, AMemberSeesTheGpusOfItsOwnBundlesOnItsOwnNode) {
  const spec::Resources gpu{{"GPU", spec::kResourceUnit}};
  AddNode({"near", {{"GPU", 3 * spec::kResourceUnit}}, {{"near", "yes"}}});
  AddNode({"far", {{"GPU", 4 * spec::kResourceUnit}}});
  const spec::Selector near{{"near"}};
  Rig rig(*this, loop);
  rig.Hold({1, {{gpu, near, 0}, {gpu, near, 1}, {gpu, near, 1}, {gpu, {}, 1}}});
  rig->Send(1, 1, Follower(1, "echo $CUDA_VISIBLE_DEVICES"));
  rig.Await(1, Phase::kExited, 1);
  EXPECT_THAT(ReadFile(LogFile(1)), testing::StartsWith("1,2\n"));
  EXPECT_EQ(machine.Nodes().back().runners, 2);
}

}  // namespace
}  // namespace muster::engine
