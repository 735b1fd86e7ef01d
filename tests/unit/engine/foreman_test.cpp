#include <utility>

#include <gmock/gmock.h>

#include "pod_world.h"

namespace muster::engine::pods {
namespace {

using namespace std::chrono_literals;
using protocol::Relief;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class ForemanTest : public testing::Test {
 protected:
  static protocol::ReservationRequest Successor(Epoch epoch, Epoch of) {
    protocol::ReservationRequest request = Gang(epoch, 1);
    request.replaces = {of};
    return request;
  }

  static protocol::ReservationRequest Worker(Epoch epoch, const std::string& pool) {
    protocol::ReservationRequest request = Gang(epoch, 1);
    request.pool = pool;
    request.moves = false;
    return request;
  }

  NodeName NodeOf(Epoch epoch) { return world.held.at(epoch).seats.at(0).node; }

  PodWorld world{PlainConfig(), {ReadyNode("a", 1), ReadyNode("b", 1)}};
};

TEST(Survey, ShowsAPlanThePodsTheSharedGpusAndTheLabelOfGroups) {
  spec::PodConfig config = PlainConfig();
  config.shared_gpu = {"example.com/slice", 4};
  Node node = ReadyNode("a", 2);
  node.allocatable["example.com/slice"] = 8 * spec::kResourceUnit;
  PodWorld world(config, {node});
  protocol::ReservationRequest request = Gang(1, 1);
  request.bundles[0].resources["GPU"] = spec::kResourceUnit / 2;
  world.Hold(request);

  const scheduler::Floor floor = world->Survey();
  EXPECT_EQ(floor.nodes.at(0).resources.at("GPU"), 2 * spec::kResourceUnit);
  EXPECT_THAT(floor.bookings.at(0).shares.at(0).gpus, SizeIs(1));
  EXPECT_TRUE(floor.group_labels.contains("ray.io/node-group"));
}

TEST_F(ForemanTest, AnUnschedulablePodStaysForAutoscalersAndSaysWhy) {
  world.Hold(Gang(1, 2));
  world->Reserve(Gang(2, 1));
  world.Run(5min);
  EXPECT_EQ(world.created, 3);
  EXPECT_EQ(world.waiting.at(2).reason, "needs 1 CPU: 2 nodes have too little free cpu");
  EXPECT_EQ(world.waiting.at(2).cure, "add a node, or ask for less");
  world.SetNode(ReadyNode("c", 1));
  world.Until([&] { return world.held.contains(2); });
}

TEST_F(ForemanTest, ASuccessorHasNoSpareRoomOnlyAfterTheWaitAndThenGetsWhatIsFreed) {
  world.Hold(Gang(1, 1));
  world.Hold(Gang(2, 1));
  world->Reserve(Gang(3, 1));
  world->Reserve(Successor(4, 1));
  world.Run(119s);
  EXPECT_EQ(world.waiting.at(4).relief, Relief::kOthers);
  world.Run(2s);
  EXPECT_EQ(world.waiting.at(4).relief, Relief::kReplaced);
  world.Release(1);
  world.Run(1min);
  EXPECT_TRUE(world.held.contains(4));
  EXPECT_FALSE(world.held.contains(3));
  EXPECT_THAT(world.PodsOf(3), SizeIs(1));
}

TEST_F(ForemanTest, NothingIsStoppedForASuccessorThatCouldNotUseItsRoom) {
  world.Hold(Gang(1, 1));
  world.Hold(Gang(2, 1));
  world.nodes.at(NodeOf(1)).draining = true;
  world.SetNode(world.nodes.at(NodeOf(1)));
  world->Reserve(Successor(3, 1));
  auto large = Successor(4, 2);
  large.bundles[0].resources = Cpus(2);
  world->Reserve(large);
  world.Run(5min);
  EXPECT_EQ(world.waiting.at(3).relief, Relief::kOthers);
  EXPECT_EQ(world.waiting.at(4).relief, Relief::kNewNodes);
}

TEST(ForemanRelief, ALargerSuccessorOrOneForOtherNodesIsPromisedNothing) {
  PodWorld world(PlainConfig(), {ReadyNode("a", 2), ReadyNode("b", 2)});
  for (Epoch epoch = 1; epoch <= 4; ++epoch) world.Hold(Gang(epoch, 1));
  auto larger = Gang(5, 1);
  larger.bundles[0].resources = Cpus(2);
  auto elsewhere = Gang(6, 1);
  elsewhere.tiers = {{{std::string(spec::kNodeIdLabel), {"b"}}}};
  larger.replaces = elsewhere.replaces = {1};
  world->Reserve(larger);
  world->Reserve(elsewhere);
  world.Run(5min);
  EXPECT_EQ(world.waiting.at(5).relief, Relief::kOthers);
  EXPECT_EQ(world.waiting.at(6).relief, Relief::kOthers);
}

TEST_F(ForemanTest, WhatNoOneMovesIsTakenOffADrainingNodeAfterAMinute) {
  world.Hold(Gang(1, 1));
  world.Hold(Worker(2, ""));
  for (auto& [name, node] : world.nodes) {
    node.draining = true;
    world->SeeNode(node);
  }
  EXPECT_GE(world.Until([&] { return world.lost.contains(2); }), 1min);
  EXPECT_FALSE(world.lost.contains(1));
}

TEST_F(ForemanTest, ASilentRunnerOnASoundNodeIsLostOnlyIfOthersAnswer) {
  world.Hold(Gang(1, 2));
  const std::vector<Pod> pods = world.PodsOf(1);
  for (const Pod& pod : pods) world->SetReachable(*pod.part, false, world.now);
  world.Run(2min);
  EXPECT_THAT(world.lost, IsEmpty());
  for (const Pod& pod : pods) world->SetReachable(*pod.part, pod.part->member == 0, world.now);
  EXPECT_GE(world.Until([&] { return world.lost.contains(1); }), 1min);
  EXPECT_EQ(world.lost.at(1).member, 1);
}

TEST_F(ForemanTest, AGangThatIsPlacedInPartGivesItsPodsBackAndBacksOff) {
  world.Hold(Gang(1, 1));
  world->Reserve(Gang(2, 2));
  world.Run(59s);
  EXPECT_THAT(world.PodsOf(2), SizeIs(2));
  world.Until([&] { return world.PodsOf(2).empty(); });
  world.Hold(Gang(3, 1));
  EXPECT_FALSE(world.held.contains(2));
}

TEST(ForemanProperty, GangsThatEachFitAloneAllGetTheirTurn) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    PodWorld world(PlainConfig(), {ReadyNode("a", 2), ReadyNode("b", 2), ReadyNode("c", 1)}, seed);
    std::set<Epoch> left{1, 2, 3, 4};
    const auto ask = [&] {
      for (const Epoch epoch : left) world->Reserve(Gang(epoch, 2 + ((seed + epoch) % 4)));
    };
    ask();
    world.Run(300ms * (seed % 5));
    for (const auto& held : world.RestartController().held) world.held[held.epoch] = held;
    ask();
    while (!left.empty() && !testing::Test::HasFailure()) {
      world.Until([&] { return !world.held.empty(); });
      for (const auto& [epoch, held] : std::exchange(world.held, {})) {
        EXPECT_THAT(held.seats, SizeIs(2 + ((seed + epoch) % 4)));
        world.Release(epoch);
        left.erase(epoch);
      }
    }
    world.Until([&] { return world.gone.size() == 4; });
    world.Run(1s);
    for (const Epoch epoch : world.gone) EXPECT_THAT(world.PodsOf(epoch), IsEmpty());
  }
}

TEST_F(ForemanTest, ANodeThatOnlyLostTheApiServerLosesNothing) {
  world.Hold(Gang(1, 2));
  world.nodes.at("a").ready = false;
  world.SetNode(world.nodes.at("a"));
  world.Run(1min);
  EXPECT_THAT(world.RestartController().held, SizeIs(1));
  world.Run(1min);
  EXPECT_THAT(world.lost, IsEmpty());
}

TEST_F(ForemanTest, ADeadNodesPodsAreLostAndFreedWithoutItsKubelet) {
  world.Hold(Gang(1, 1));
  world.CutOff(NodeOf(1));
  EXPECT_LE(world.Until([&] { return world.lost.contains(1); }), 4s);
  EXPECT_TRUE(world.lost.at(1).node_gone);
  world.Release(1);
  EXPECT_LE(world.Until([&] { return world.gone.contains(1); }), 1s);
}

TEST_F(ForemanTest, AnExclusiveHolderOutOfReachIsGoneOnlyOnceItsLeaseHasLapsed) {
  world.Hold(Gang(1, 1));
  const Part part = *world.PodsOf(1).at(0).part;
  ASSERT_TRUE(world->GrantRankLease(part, world.now));
  world.CutOff(NodeOf(1));
  world->DemandProof(1);
  world.Release(1);
  EXPECT_FALSE(world->GrantRankLease(part, world.now));
  EXPECT_GT(world.Until([&] { return world.gone.contains(1); }), 60s);
}

TEST_F(ForemanTest, ANewControllerWaitsOutTheLeasesOfPodsThatItNeverSaw) {
  EXPECT_THAT(world.RestartController().held, IsEmpty());
  world->DemandProof(1);
  world.Release(1);
  EXPECT_GT(world.Until([&] { return world.gone.contains(1); }), 75s);
}

TEST_F(ForemanTest, AKubeletsWordIsProofEnough) {
  world.Hold(Gang(1, 1));
  ASSERT_TRUE(world->GrantRankLease(*world.PodsOf(1).at(0).part, world.now));
  world->DemandProof(1);
  world.Release(1);
  EXPECT_LE(world.Until([&] { return world.gone.contains(1); }), 1s);
}

TEST_F(ForemanTest, APodThatNoOneAsksForAgainIsDeleted) {
  world.Hold(Gang(1, 2));
  world->Reserve(Gang(2, 1));
  world.Run(1s);
  EXPECT_THAT(world.RestartController().held, SizeIs(1));
  world.Until([&] { return world.PodsOf(2).empty(); });
  EXPECT_THAT(world.PodsOf(1), SizeIs(2));
}

TEST(ForemanCaps, ReplicasThatAreAskedForAtOnceKeepToTheCapOfANode) {
  PodWorld world(PlainConfig(), {ReadyNode("a", 9), ReadyNode("b", 9)});
  for (Epoch epoch = 1; epoch <= 5; ++epoch) {
    auto request = Gang(epoch, 1);
    request.max_per_node = 2;
    world->Reserve(request);
  }
  world.Run(1min);
  std::multiset<NodeName> nodes;
  for (const auto& [epoch, held] : world.held) nodes.insert(held.seats.at(0).node);
  EXPECT_THAT(nodes, testing::ElementsAre("a", "a", "b", "b"));
  world.Release(world.held.begin()->first);
  world.Until([&] { return world.held.size() == 5; });
}

TEST(ForemanCaps, MaxReplicasCapsTheTotalButNeverADrain) {
  spec::PodConfig config = PlainConfig();
  config.groups[0].resources = Cpus(1);
  config.groups[0].max_pods = 2;
  PodWorld world(config, {ReadyNode("a", 9), ReadyNode("b", 9)});
  world.Hold(Gang(1, 2));
  auto successor = Gang(3, 2);
  successor.replaces = {1};
  world->Reserve(Gang(2, 3));
  world->Reserve(successor);
  world.Run(1s);
  EXPECT_EQ(world.created, 2);
  EXPECT_EQ(world.waiting.at(2).relief, Relief::kNewNodes);
  EXPECT_EQ(world.waiting.at(3).relief, Relief::kReplaced);
  EXPECT_THAT(world.waiting.at(3).reason, HasSubstr("maxReplicas of worker group 'workers'"));

  world.nodes.at("a").draining = true;
  world.SetNode(world.nodes.at("a"));
  world.Until([&] { return world.held.contains(3); });
}

TEST_F(ForemanTest, AParkedWorkerServesItsPoolAndMakesRoomForOthers) {
  world.Hold(Worker(1, "p"));
  world.Hold(Worker(2, "p"));
  world->Park(1, "p");
  world->Park(2, "p");
  auto retry = Worker(3, "p");
  retry.avoid = NodeOf(1);
  world.Hold(retry);
  EXPECT_EQ(world.held.at(3).epoch, 2);
  EXPECT_EQ(world.created, 2);

  world->Reserve(Gang(4, 1));
  world.Until([&] { return world.lost.contains(1); });
  world.Release(1);
  world.Until([&] { return world.held.contains(4); });
}

}  // namespace
}  // namespace muster::engine::pods
