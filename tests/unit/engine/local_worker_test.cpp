// What workers and placement groups ask of the local engine.
#include "local_platform.h"

namespace muster::engine {
namespace {

using protocol::Phase;
using testing::ElementsAre;
using testing::IsEmpty;

class LocalWorkerTest : public LocalTest {
 protected:
  static protocol::ReservationRequest OnA(Epoch epoch, const std::string& pool) {
    const spec::LabelTerm is_a{std::string(spec::kNodeIdLabel), {"a"}};
    return {.epoch = epoch, .bundles = {{kOneCpu, {is_a}}}, .group = "w", .pool = pool};
  }
};

TEST_F(LocalWorkerTest, AParkedRunnerHoldsNoRoomAndIsGrantedOnlyToItsPool) {
  std::optional<Rig> rig(std::in_place, *this, loop);
  rig->Hold(OnA(1, "p"));
  (*rig)->Park(1, "p");
  rig.emplace(*this, loop, 2);
  EXPECT_THAT((*rig)->Nodes().front().booked, IsEmpty());

  rig->Hold(OnA(2, "other"));
  (*rig)->Reserve(OnA(3, "p"));
  rig->ReleaseAndWait(2);
  EXPECT_EQ(rig->holdings.at(1).answers, 3);
  EXPECT_EQ((*rig)->Nodes().front().booked, kOneCpu);
  EXPECT_EQ(ProcessCount(), 1);
}

TEST_F(LocalWorkerTest, AnotherClusterGetsTheRoomOfAParkedRunnerOrALentCpu) {
  Rig rig(*this, loop);
  Rig other(*this, loop, 1, "two");
  rig.Hold(OnA(1, "p"));
  other->Reserve(OnA(1, "p"));
  other.Until([&] { return other.waiting.contains(1); });
  rig->Park(1, "p");
  other.Until([&] { return other.held.contains(1); });

  other->LendCpu(1, true);
  rig.Hold(OnA(2, ""));
  other->LendCpu(1, false);
  EXPECT_EQ(rig->Nodes().front().booked.at("CPU"), 2 * spec::kResourceUnit);
}

TEST_F(LocalWorkerTest, RoomAloneHasNoProcessAndLosesEachBundleWithItsNode) {
  std::optional<Rig> rig(std::in_place, *this, loop);
  (*rig)->Reserve({.epoch = 1, .bundles = OneCpuEach(2), .room_only = true});
  rig->Until([&] { return rig->holdings.contains(1); });
  ASSERT_THAT(rig->holdings.at(1).nodes, ElementsAre("a", "b"));
  EXPECT_EQ(ProcessCount(), 0);

  RemoveNode("b");
  rig.emplace(*this, loop, 2);
  EXPECT_THAT(rig->lost_members, ElementsAre(std::pair(1, 1)));
  EXPECT_TRUE(rig->inventory.lost.at(0).node_gone);
  EXPECT_EQ((*rig)->Nodes().front().booked, kOneCpu);
  rig->ReleaseAndWait(1);
  EXPECT_THAT((*rig)->Nodes().front().booked, IsEmpty());
}

TEST_F(LocalWorkerTest, ARunnerInsideABundleSeesItsShareOfTheGpus) {
  const auto gpus = [](int count) { return spec::Resources{{"GPU", count * spec::kResourceUnit}}; };
  AddNode({"g", gpus(3)});
  Rig rig(*this, loop);
  rig->Reserve({.epoch = 1, .bundles = {{gpus(1)}}, .room_only = true});
  rig->Reserve({.epoch = 2, .bundles = {{gpus(2)}}, .room_only = true});
  rig.Hold({.epoch = 3,
            .bundles = {{.selector = {{std::string(spec::kNodeIdLabel), {"g"}}}}},
            .inside = protocol::Inside{.epoch = 2, .gpus = {1}}});
  rig->Send(3, 0, Shell(3, "exit $CUDA_VISIBLE_DEVICES"));
  EXPECT_THAT(rig.Await(3, Phase::kExited).failure, testing::HasSubstr("status 2"));
}

}  // namespace
}  // namespace muster::engine
