#include "engine_rig.h"

namespace muster::engine {
namespace {

using namespace std::chrono_literals;
using protocol::Phase;
using protocol::Relief;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_P(EngineContract, HoldsAllBundlesWithIdleRunnersOrNone) {
  Rig rig(*platform, loop);
  rig->Reserve({1, OneCpuEach(3), "g"});
  const auto seats = rig.Hold({2, OneCpuEach(2), "g"});
  ASSERT_EQ(seats.size(), 2);
  EXPECT_NE(seats[0].node, seats[1].node);
  EXPECT_NE(std::pair(seats[0].host, seats[0].port), std::pair(seats[1].host, seats[1].port));
  EXPECT_EQ(rig.Await(2, Phase::kIdle), protocol::Report{});
  rig.Until([&] { return rig.waiting.contains(1); });
  EXPECT_EQ(rig.waiting.at(1).relief, Relief::kNewNodes);
  EXPECT_THAT(rig.waiting.at(1).reason, HasSubstr("CPU"));
}

TEST_P(EngineContract, AnswersEveryReleaseAndNeverFromInsideACall) {
  Rig rig(*platform, loop);
  rig->Reserve({1, OneCpuEach(1), "g"});
  rig->Release(1);
  rig->Release(2);
  EXPECT_THAT(rig.order, IsEmpty());
  rig.Until([&] { return rig.gone.size() == 2; });
  rig.Hold({3, OneCpuEach(2), "g"});
}

TEST_P(EngineContract, ASuccessorHasFirstClaimOnItsPredecessorsRoom) {
  Rig rig(*platform, loop);
  rig.Hold({1, OneCpuEach(2), "g"});
  rig->Reserve({1, OneCpuEach(1), "g"});
  rig->Reserve({2, OneCpuEach(1), "other"});
  rig->Reserve({3, OneCpuEach(2), "g", 0, {1}});
  rig.Until([&] { return rig.waiting.size() == 2; });
  EXPECT_EQ(rig.waiting.at(2).relief, Relief::kOthers);
  EXPECT_EQ(rig.waiting.at(3).relief, Relief::kReplaced);
  rig->Release(1);
  rig.ReleaseAndWait(1);
  rig.Await(3, Phase::kIdle);
  EXPECT_THAT(rig.order, testing::UnorderedElementsAre("held 1", "held 3", "gone 1"));
}

TEST_P(EngineContract, ALaterTermAdoptsWhatRunsAndFencesTheEarlier) {
  Rig first(*platform, loop);
  first.Launch(Shell(1, kListen));
  const protocol::Report serving = first.Await(1, Phase::kReady);

  Rig second(*platform, loop, 2);
  EXPECT_EQ(second.held, first.held);
  protocol::Orders stop = Shell(1, "");
  stop.stop_within = 0s;
  first->Send(1, 0, stop);
  first->Release(1);
  first->Reserve({2, OneCpuEach(1), "g"});
  first.Until([&] { return first.broken.has_value(); });
  EXPECT_THAT(first.order, ElementsAre("held 1"));
  EXPECT_THROW(Rig(*platform, loop, 1), std::runtime_error);

  second.Hold({2, OneCpuEach(1), "g"});
  EXPECT_EQ(second.Await(1, Phase::kReady), serving);
}

TEST_P(EngineContract, DrainsAreToldAndTakeNothingNew) {
  platform->Drain(platform->nodes[0]);
  Rig rig(*platform, loop);
  EXPECT_THAT(rig.drains, ElementsAre(protocol::Drain{platform->nodes[0]}));
  EXPECT_EQ(rig.Hold({1, OneCpuEach(1), "g"}).at(0).node, platform->nodes[1]);
  rig->Reserve({2, OneCpuEach(1), "g"});
  rig.Until([&] { return rig.waiting.contains(2); });
  EXPECT_THAT(rig.waiting.at(2).reason, HasSubstr("draining"));

  platform->Undrain(platform->nodes[0]);
  rig->RefreshNodes();
  rig.Until([&] { return rig.held.contains(2) && rig.drains.empty(); });
}

TEST_P(EngineContract, ClustersShareNodesButNotEpochsAndHearOfRoomThatTheOtherFrees) {
  Rig one(*platform, loop, 1, "one");
  Rig two(*platform, loop, 1, "two");
  EXPECT_NE(one.Hold({1, OneCpuEach(1), "g"}).at(0).node,
            two.Hold({1, OneCpuEach(1), "g"}).at(0).node);
  two->Reserve({2, OneCpuEach(1), "g", 1});
  two.Until([&] { return two.waiting.contains(2); });
  one.ReleaseAndWait(1);
  two.Await(2, Phase::kIdle);
  EXPECT_THAT(two.order, ElementsAre("held 1", "held 2"));
}

TEST_P(EngineContract, ClustersThatAskAtOnceBookNothingTwice) {
  Rig one(*platform, loop, 1, "one");
  Rig two(*platform, loop, 1, "two");
  for (Epoch epoch = 1; epoch <= 4; ++epoch) {
    one->Reserve({epoch, OneCpuEach(2), "g"});
    two->Reserve({epoch, OneCpuEach(2), "g"});
    one.Until([&] { return one.held.contains(epoch) || two.held.contains(epoch); });
    Rig& first = one.held.contains(epoch) ? one : two;
    Rig& second = one.held.contains(epoch) ? two : one;
    second.Until([&] { return second.waiting.contains(epoch); });
    first.Await(epoch, Phase::kIdle);
    EXPECT_FALSE(second.held.contains(epoch));
    first.ReleaseAndWait(epoch);
    second.Await(epoch, Phase::kIdle);
    second.ReleaseAndWait(epoch);
  }
  one.Hold({5, OneCpuEach(1), "g"});
  EXPECT_THAT(Rig(*platform, loop, 2, "two").held, IsEmpty());
}

TEST_P(EngineContract, FurtherBundlesAreOnlyRoom) {
  Rig rig(*platform, loop);
  const auto seats = rig.Hold({.epoch = 1,
                               .bundles = {{kOneCpu}, {kOneCpu}},
                               .strategy = spec::Strategy::kStrictSpread,
                               .rendezvous = true});
  ASSERT_EQ(seats.size(), 1);
  const protocol::ReservationHeld held = rig.holdings.at(1);
  EXPECT_THAT(held.nodes, testing::UnorderedElementsAreArray(platform->nodes));
  EXPECT_EQ(held.nodes[0], seats[0].node);
  EXPECT_EQ(std::set({0, seats[0].port, held.rendezvous_port}).size(), 3);

  Rig next(*platform, loop, 2);
  EXPECT_EQ(next.holdings.at(1).nodes, held.nodes);
  EXPECT_EQ(next.holdings.at(1).rendezvous_port, held.rendezvous_port);
}

TEST_P(EngineContract, AMemberWhoseRunnerIsKilledIsLostUnderEveryTerm) {
  Rig rig(*platform, loop);
  const auto seats = rig.Hold({1, OneCpuEach(2), "g"});
  platform->KillRunner(1, 1);
  rig.Until([&] { return rig.lost.contains(1); });
  EXPECT_THAT(rig.lost_members, ElementsAre(std::pair(1, 1)));

  Rig next(*platform, loop, 2);
  EXPECT_EQ(next.lost_members, rig.lost_members);
  EXPECT_EQ(next.held.at(1).at(0), seats[0]);
  next.Await(1, Phase::kIdle);
  next.ReleaseAndWait(1);
  next.Hold({2, OneCpuEach(2), "g"});
}

TEST_P(EngineContract, ARetryAvoidsItsNodeUnlessNoOtherHasRoom) {
  Rig rig(*platform, loop);
  const auto retry = [&](Epoch epoch) {
    return rig.Hold({.epoch = epoch, .bundles = OneCpuEach(1), .avoid = platform->nodes[0]});
  };
  EXPECT_EQ(retry(1).at(0).node, platform->nodes[1]);
  EXPECT_EQ(retry(2).at(0).node, platform->nodes[0]);
}

}  // namespace
}  // namespace muster::engine
