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
  rig->Reserve({1, {kOneCpu, kOneCpu, kOneCpu}, "g"});
  const auto seats = rig.Hold({2, {kOneCpu, kOneCpu}, "g"});
  ASSERT_EQ(seats.size(), 2);
  EXPECT_NE(seats[0].node, seats[1].node);
  EXPECT_NE(std::pair(seats[0].host, seats[0].port), std::pair(seats[1].host, seats[1].port));
  EXPECT_EQ(rig.Await(2, Phase::kIdle), protocol::Report{});
  EXPECT_EQ(rig.waiting.at(1).relief, Relief::kNewNodes);
  EXPECT_THAT(rig.waiting.at(1).reason, HasSubstr("CPU"));
}

TEST_P(EngineContract, AnswersEveryReleaseAndNeverFromInsideACall) {
  Rig rig(*platform, loop);
  rig->Reserve({1, {kOneCpu}, "g"});
  rig->Release(1);
  rig->Release(2);
  EXPECT_THAT(rig.order, IsEmpty());
  rig.Until([&] { return rig.gone.size() == 2; });
  rig.Hold({3, {kOneCpu, kOneCpu}, "g"});
}

TEST_P(EngineContract, ASuccessorTakesTheRoomBeforeItsPredecessorIsGone) {
  Rig rig(*platform, loop);
  rig.Hold({1, {kOneCpu, kOneCpu}, "g"});
  rig->Reserve({1, {kOneCpu}, "g"});
  rig->Reserve({2, {kOneCpu}, "other"});
  rig->Reserve({3, {kOneCpu, kOneCpu}, "g", 0, {1}});
  rig.Until([&] { return rig.waiting.size() == 2; });
  EXPECT_EQ(rig.waiting.at(2).relief, Relief::kOthers);
  EXPECT_EQ(rig.waiting.at(3).relief, Relief::kReplaced);
  rig->Release(1);
  rig.ReleaseAndWait(1);
  EXPECT_THAT(rig.order, ElementsAre("held 1", "held 3", "gone 1"));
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
  first->Reserve({2, {kOneCpu}, "g"});
  first.Until([&] { return first.broken.has_value(); });
  EXPECT_THAT(first.order, ElementsAre("held 1"));
  EXPECT_THROW(Rig(*platform, loop, 1), std::runtime_error);

  second.Hold({2, {kOneCpu}, "g"});
  EXPECT_EQ(second.Await(1, Phase::kReady), serving);
}

TEST_P(EngineContract, DrainsAreToldAndTakeNothingNew) {
  platform->Drain("a", Time(5s));
  Rig rig(*platform, loop);
  EXPECT_THAT(rig.drains, ElementsAre(protocol::Drain{"a", Time(5s)}));
  EXPECT_EQ(rig.Hold({1, {kOneCpu}, "g"}).at(0).node, "b");
  rig->Reserve({2, {kOneCpu}, "g"});
  rig.Until([&] { return rig.waiting.contains(2); });
  EXPECT_THAT(rig.waiting.at(2).reason, HasSubstr("draining"));

  platform->Undrain("a");
  rig->RefreshNodes();
  rig.Until([&] { return rig.held.contains(2) && rig.drains.empty(); });
}

TEST_P(EngineContract, ARemovedNodeLosesItsReservationsEvenIfItsNameComesBack) {
  Rig rig(*platform, loop);
  rig.Hold({1, {kOneCpu, kOneCpu}, "g"});
  platform->RemoveNode("a");
  platform->AddNode({"a", kOneCpu});
  rig->RefreshNodes();
  EXPECT_EQ(rig.Hold({2, {kOneCpu}, "g"}).at(0).node, "a");
  EXPECT_EQ(rig.lost.at(1), "its node a was removed");

  Rig next(*platform, loop, 2);
  EXPECT_EQ(next.lost, rig.lost);
  next->Reserve({3, {kOneCpu}, "g"});
  next.Until([&] { return next.waiting.contains(3); });
  next.ReleaseAndWait(1);
  EXPECT_EQ(next.held.at(3).at(0).node, "b");
}

TEST_P(EngineContract, ClustersShareNodesButNotEpochs) {
  Rig one(*platform, loop, 1, "one");
  Rig two(*platform, loop, 1, "two");
  EXPECT_NE(one.Hold({1, {kOneCpu}, "g"}).at(0).node, two.Hold({1, {kOneCpu}, "g"}).at(0).node);
  two->Reserve({2, {kOneCpu}, "g", 1});
  two.Until([&] { return two.waiting.contains(2); });
  one.ReleaseAndWait(1);
  two->RefreshNodes();
  two.Await(2, Phase::kIdle);
  EXPECT_THAT(two.order, ElementsAre("held 1", "held 2"));
}

}  // namespace
}  // namespace muster::engine
