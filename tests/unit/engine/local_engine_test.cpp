#include <sys/wait.h>

#include <csignal>

#include "engine/local/ports.h"
#include "local_platform.h"
#include "net/sockets.h"

namespace muster::engine {
namespace {

using namespace std::chrono_literals;
using protocol::Phase;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

INSTANTIATE_TEST_SUITE_P(Local, EngineContract, testing::Values(+[]() -> std::unique_ptr<Platform> {
                           return std::make_unique<LocalPlatform>();
                         }),
                         [](const auto&) { return "Processes"; });

class LocalEngineTest : public LocalTest {
 protected:
  void StartFamily(Rig& rig, Epoch epoch) {
    const std::size_t before = ProcessCount();
    rig.Launch(Shell(epoch, Family()));
    rig.Await(epoch, Phase::kReady);
    rig.Until([&] { return ProcessCount() == before + 1 + kFamilySize; });
  }

  void Edit(Epoch epoch, const std::function<void(BookingRecord&)>& change) {
    BookingRecord booking = Booking(epoch);
    change(booking);
    ledger.Write([&] { ledger.Put(booking); });
  }

  static void Kill(const Process& process) {
    process.Signal(SIGKILL);
    process.Reap();
  }
};

TEST_F(LocalEngineTest, GoneMeansThatNoProcessZombieOrBookingIsLeft) {
  Rig rig(*this, loop);
  StartFamily(rig, 1);
  const int runner = Runner(1).id().pid;
  rig.ReleaseAndWait(1);
  EXPECT_EQ(ProcessCount(), 0);
  EXPECT_EQ(::waitpid(runner, nullptr, WNOHANG), -1);
  EXPECT_THAT(ledger.Bookings(), IsEmpty());
}

TEST_F(LocalEngineTest, AKilledRunnerIsLostAndItsOrphansAreSwept) {
  Rig rig(*this, loop);
  StartFamily(rig, 1);
  Runner(1).Signal(SIGKILL);
  rig.Until([&] { return rig.lost.contains(1) && ProcessCount() == 0; });
  EXPECT_EQ(rig.lost.at(1), "its runner was killed by SIGKILL");
  EXPECT_EQ(machine.Nodes().at(0).booked, kOneCpu);
}

TEST_F(LocalEngineTest, AnOrphanThatClearedItsEnvironmentIsFoundByItsSession) {
  Rig rig(*this, loop);
  rig.Launch(Shell(1, "env -i sh -c 'echo cleared; exec sleep 99' & " + kListen));
  rig.Await(1, Phase::kReady);
  rig.Until([&] { return ReadFile(LogFile(1)) == "cleared\n"; });
  const ProcessMatch session{.session = Runner(1).id().pid};
  Runner(1).Signal(SIGKILL);
  rig.ReleaseAndWait(1);
  EXPECT_EQ(FindProcesses(session).size(), 0);
}

TEST_F(LocalEngineTest, ARunnerThatDiedUnwatchedIsLostAndSweptAtRecovery) {
  std::optional<Rig> rig(std::in_place, *this, loop);
  StartFamily(*rig, 1);
  rig.reset();
  Kill(Runner(1));

  rig.emplace(*this, loop, 2);
  EXPECT_EQ(rig->lost.at(1), "its runner ended");
  EXPECT_THAT(rig->held, IsEmpty());
  rig->ReleaseAndWait(1);
  EXPECT_EQ(ProcessCount(), 0);
}

TEST_F(LocalEngineTest, AfterARebootNoProcessIsTakenForARunner) {
  Rig(*this, loop).Hold({1, OneCpuEach(1), "g"});
  Edit(1, [](BookingRecord& booking) { booking.seats[0].runner->boot = "an earlier boot"; });
  Rig rig(*this, loop, 2);
  EXPECT_EQ(rig.lost.at(1), "the machine restarted");
  rig.ReleaseAndWait(1);
  EXPECT_EQ(ProcessCount(), 1);
}

TEST_F(LocalEngineTest, AStoppedRunnerHoldsUpNeitherRecoveryNorItsRelease) {
  std::optional<Rig> rig(std::in_place, *this, loop);
  StartFamily(*rig, 1);
  Runner(1).Signal(SIGSTOP);
  rig.emplace(*this, loop, 2);
  rig->Hold({2, OneCpuEach(1), "g"});
  rig->ReleaseAndWait(1);
  EXPECT_EQ(ProcessCount(), 1);
}

TEST_F(LocalEngineTest, ARunnerThatIgnoresSigtermIsKilled) {
  Rig(*this, loop).Hold({1, OneCpuEach(1), "g"});
  Kill(Runner(1));
  const fs::path marker = folder.path() / "deaf";
  const Process deaf =
      HeldProcess(
          {.program = "/bin/sh", .arguments = {"-c", "trap '' TERM; :>$0; exec sleep 99", marker}})
          .Release(".");
  Edit(1, [&](BookingRecord& booking) { booking.seats[0].runner = deaf.id(); });
  Rig rig(*this, loop, 2);
  rig.Until([&] { return fs::exists(marker); });
  rig.ReleaseAndWait(1);
  EXPECT_FALSE(Process::Adopt(deaf.id()));
}

TEST_F(LocalEngineTest, AHalfStartedBookingIsStartedAgainOnItsPort) {
  Term term = 0;
  for (const bool recorded : {false, true}) {
    for (const bool alive : {false, true}) {
      const Epoch epoch = ++term;
      const auto seats = Rig(*this, loop, term).Hold({epoch, OneCpuEach(1), "g"});
      const Process earlier = Runner(epoch);
      if (!alive) Kill(earlier);
      Edit(epoch, [&](BookingRecord& booking) {
        booking.started = false;
        if (!recorded) booking.seats[0].runner.reset();
      });

      Rig rig(*this, loop, ++term);
      rig.Await(epoch, Phase::kIdle);
      EXPECT_EQ(rig.held.at(epoch), seats);
      EXPECT_NE(Runner(epoch).id(), earlier.id());
      EXPECT_EQ(ProcessCount(), 1);
      rig.ReleaseAndWait(epoch);
    }
  }
}

TEST_F(LocalEngineTest, AnEngineKilledAtAnyInstantLosesAndLeaksNothing) {
  constexpr Epoch kEpochsATerm = 20;
  // SQLite's connections must not cross a fork, so the victim is this program started afresh.
  for (Term term = 1; term < 24; term += 2) {
    const Process victim = HeldProcess({.program = ThisProgram().parent_path() / "engine_victim",
                                        .arguments = {layout.root(), std::to_string(term),
                                                      std::to_string(kEpochsATerm)}})
                               .Release(".");
    while (ledger.Bookings().empty()) ASSERT_TRUE(Process::Adopt(victim.id()));
    std::this_thread::sleep_for(1700us * (term - 1));  // Picks the instant; any must do.
    Kill(victim);

    Rig rig(*this, loop, term + 1);
    EXPECT_THAT(rig.lost, IsEmpty());
    rig.Until([&] { return rig.reports.size() + rig.lost.size() == rig.held.size(); });
    EXPECT_THAT(rig.lost, IsEmpty());
    EXPECT_EQ(ProcessCount(), kEpochsATerm);
    for (const auto& [epoch, seats] : rig.held) rig->Release(epoch);
    rig.Until([&] { return rig.gone.size() == rig.held.size(); });
    ASSERT_EQ(ProcessCount(), 0);
  }
}

TEST_F(LocalEngineTest, ALostLedgerBreaksTheEngineAndStopsNothing) {
  Rig rig(*this, loop);
  StartFamily(rig, 1);
  fs::remove(layout.Ledger());
  rig->Reserve({2, OneCpuEach(1), "g"});
  rig.Until([&] { return rig.broken.has_value(); });
  EXPECT_THAT(*rig.broken, HasSubstr("ledger.db was deleted"));
  EXPECT_THAT([&] { Rig(*this, loop, 2); }, testing::ThrowsMessage<Error>(HasSubstr("missing")));
  EXPECT_EQ(ProcessCount(), 1 + kFamilySize);
}

TEST_F(LocalEngineTest, TheRunnerHoldsTheClaimOnItsPortWithNoEngine) {
  const int port = Rig(*this, loop).Hold({1, OneCpuEach(1), "g"}).at(0).port;
  EXPECT_FALSE(ClaimPort(port));
}

TEST_F(LocalEngineTest, APortThatAnotherProgramHasBoundIsNotClaimed) {
  const Fd listener = net::ListenTcp({"127.0.0.1", 0});
  EXPECT_FALSE(ClaimPort(net::BoundAddress(listener.get()).port));
}

TEST_F(LocalEngineTest, RemovingANodeKillsWhatRanThereWithNoEngine) {
  std::optional<Rig> rig(std::in_place, *this, loop);
  StartFamily(*rig, 1);
  rig.reset();
  const Process runner = Runner(1);
  RemoveNode("a");
  runner.Reap();
  EXPECT_EQ(ProcessCount(), 0);
}

TEST_F(LocalEngineTest, FreeingAClusterEndsOnlyItsOwnProcessesAndBookings) {
  std::optional<Rig> one(std::in_place, *this, loop);
  StartFamily(*one, 1);
  StartFamily(*one, 2);
  one.reset();
  Kill(Runner(2));
  Rig two(*this, loop, 1, "two");
  two.Hold({1, {{}}, "g"});
  two->Reserve({2, OneCpuEach(2), "g"});
  two.Until([&] { return two.waiting.contains(2); });

  machine.FreeCluster("one");
  machine.FreeCluster("one");
  EXPECT_EQ(ProcessCount(), 1);
  two.Await(2, Phase::kIdle);
  EXPECT_THAT(two.order, ElementsAre("held 1", "held 2"));
}

TEST_F(LocalEngineTest, ARemovedNodeLosesItsReservationsEvenIfItsNameComesBack) {
  Rig rig(*this, loop);
  rig.Hold({1, OneCpuEach(2), "g"});
  RemoveNode("a");
  AddNode({"a", kOneCpu});
  rig->RefreshNodes();
  EXPECT_EQ(rig.Hold({2, OneCpuEach(1), "g"}).at(0).node, "a");
  EXPECT_EQ(rig.lost.at(1), "its node a was removed");

  Rig next(*this, loop, 2);
  EXPECT_EQ(next.lost, rig.lost);
  next->Reserve({3, OneCpuEach(1), "g"});
  next.Until([&] { return next.waiting.contains(3); });
  next.ReleaseAndWait(1);
  EXPECT_EQ(next.held.at(3).at(0).node, "b");
}

TEST_F(LocalEngineTest, FurtherBundlesAreOnlyRoomAndTheirNodeIsTheMembersToo) {
  AddNode({"c", kOneCpu, {{"disk", "large"}}});
  Rig rig(*this, loop);
  const auto seats = rig.Hold({.epoch = 1,
                               .bundles = {{kOneCpu}, {kOneCpu, {}, 1}, {kOneCpu, {{"disk"}}, 1}},
                               .rendezvous = true});
  ASSERT_EQ(seats.size(), 2);
  const protocol::ReservationHeld held = rig.holdings.at(1);
  EXPECT_THAT(held.nodes, ElementsAre(seats[0].node, seats[1].node, "c"));
  EXPECT_EQ(std::set({0, seats[0].port, seats[1].port, held.rendezvous_port}).size(), 4);

  RemoveNode("c");
  rig->RefreshNodes();
  rig.Until([&] { return rig.lost.contains(1); });
  EXPECT_EQ(rig.lost.at(1), "its node c was removed");

  Rig next(*this, loop, 2);
  EXPECT_THAT(next.lost_members, ElementsAre(std::pair(1, 1)));
  EXPECT_EQ(next.holdings.at(1).nodes, held.nodes);
  EXPECT_EQ(next.holdings.at(1).rendezvous_port, held.rendezvous_port);
}

TEST_F(LocalEngineTest, ASuccessorIsHeldBeforeItsPredecessorIsGone) {
  Rig rig(*this, loop);
  rig.Hold({1, OneCpuEach(2), "g"});
  rig->Reserve({2, OneCpuEach(2), "g", 0, {1}});
  rig.ReleaseAndWait(1);
  EXPECT_THAT(rig.order, testing::ElementsAre("held 1", "held 2", "gone 1"));
}

TEST_F(LocalEngineTest, ADrainIsToldWithItsDeadline) {
  EXPECT_TRUE(machine.Drain("a", Time(5s)));
  EXPECT_THAT(Rig(*this, loop).drains, testing::ElementsAre(protocol::Drain{"a", Time(5s)}));
}

TEST_F(LocalEngineTest, SettingNodesKeepsTheUnchangedAndReplacesTheRest) {
  Rig rig(*this, loop);
  rig.Hold({1, OneCpuEach(1), "g"});
  rig.Hold({2, OneCpuEach(1), "g"});
  EXPECT_TRUE(machine.Drain("a", Time(7s)));
  Drain("b");
  machine.SetNodes({{"a", kOneCpu, {{"zone", "x"}}}, {"b", {{"CPU", 20'000}}}});
  rig.Until([&] { return !rig.lost.empty(); });
  EXPECT_THAT(rig.lost, ElementsAre(std::pair(2, "its node b was removed")));

  const auto nodes = machine.Nodes();
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_EQ(nodes[0].node.labels.at("zone"), "x");
  EXPECT_EQ(std::tie(nodes[0].runners, nodes[0].drain_deadline), std::tuple(1, Time(7s)));
  EXPECT_EQ(std::tie(nodes[1].runners, nodes[1].draining), std::tuple(0, false));
  EXPECT_FALSE(machine.AddNode({"a"}));
  EXPECT_FALSE(machine.RemoveNode("c") || machine.Drain("c", {}) || machine.Undrain("c"));
}

}  // namespace
}  // namespace muster::engine
