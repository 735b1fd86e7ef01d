// Strategies, selectors, tiers and the node to avoid.
#include "fixture.h"

namespace muster::scheduler {
namespace {

using enum spec::Strategy;
using protocol::Relief;
using testing::ElementsAre;
using testing::HasSubstr;

spec::Selector Zone(const std::string& zone) { return {{"zone", {zone}}}; }
Node InZone(const NodeName& name, const std::string& zone, const spec::Resources& resources) {
  return {.name = name, .resources = resources, .labels = {{"zone", zone}}};
}

TEST_F(SchedulerTest, PackUsesFewNodesAndSpreadUsesMany) {
  Nodes({{"a", Cpus(1)}, {"b", Cpus(2)}, {"c", Cpus(3)}});
  for (const auto& [strategy, size, where] : {std::tuple{kPack, 3, "c c c"},
                                              {kPack, 5, "c c c b b"},
                                              {kSpread, 5, "a b c b c"},
                                              {kStrictPack, 2, "b b"},
                                              {kStrictSpread, 3, "a b c"}}) {
    EXPECT_EQ(Ask({.epoch = 1, .bundles = Each(size, Cpus(1)), .strategy = strategy}), where);
    Release(1);
  }
}

TEST_F(SchedulerTest, StrictStrategiesWaitAndSaySo) {
  Nodes({{"a", Cpus(2)}, {"b", Cpus(2)}});
  EXPECT_EQ(Ask({.epoch = 1, .bundles = Each(3, Cpus(1)), .strategy = kStrictPack}),
            "needs 3 CPUs for 3 members together (STRICT_PACK): 2 nodes have at most 2 CPUs; add a "
            "node, or use PACK, or ask for less");
  EXPECT_EQ(Ask({.epoch = 2, .bundles = Each(3, Cpus(1)), .strategy = kStrictSpread}),
            "needs 1 CPU for each of 3 members, each on its own node (STRICT_SPREAD): 2 nodes "
            "have room for 2 of them; add a node, or use SPREAD");
  EXPECT_EQ(relief, Relief::kNewNodes);
}

TEST_F(SchedulerTest, FindsWhatLargestFirstWouldMiss) {
  Nodes({{"a", Cpus(7)}, {"b", Cpus(7)}, {"c", Gpus(2)}});
  EXPECT_EQ(Ask({1, Members({Cpus(3), Cpus(3), Cpus(2), Cpus(2), Cpus(2), Cpus(2)}), "g"}),
            "a b a b a b");
  const spec::Resources more{{"GPU", 4'000}}, less{{"GPU", 3'000}};
  EXPECT_EQ(Ask({2, Members({more, more, less, less, less, less}), "g"}),
            "c:0 c:1 c:0 c:0 c:1 c:1");
}

TEST_F(SchedulerTest, AHopelessSearchEndsAndSaysSo) {
  // Even bundles cannot fill odd nodes, though all together there is just enough.
  std::vector<Node> nodes;
  std::vector<spec::Resources> bundles;
  for (int i = 0; i < 20; ++i) {
    nodes.push_back({"n" + std::to_string(i), Cpus(201)});
    bundles.insert(bundles.end(), {Cpus(40 + 2 * i), Cpus(60), Cpus(100 - 2 * i)});
  }
  bundles.push_back(Cpus(20));
  Nodes(nodes);
  EXPECT_THAT(Ask({1, Members(bundles), "g"}), HasSubstr("too many arrangements"));
}

TEST_F(SchedulerTest, TheCapCountsRunnersAndNotTheirFurtherBundles) {
  Nodes({{"a", Cpus(8)}, {"b", Cpus(8)}});
  const std::vector<protocol::Bundle> one_member{{Cpus(1)}, {Cpus(1)}};
  EXPECT_EQ(Ask({1, one_member, "g", 2}), "a a");
  EXPECT_EQ(Ask({2, one_member, "g", 2}), "b b");
  EXPECT_EQ(Ask({3, one_member, "g", 2}), "a a");
  EXPECT_EQ(Ask({4, one_member, "g", 2}), "b b");
  EXPECT_THAT(Ask({5, one_member, "g", 2}),
              HasSubstr("for 1 of 2 bundles: 2 nodes are at max_replicas_per_node (2)"));
}

TEST_F(SchedulerTest, EachBundleHasItsOwnSelectorAndEachNodeItsName) {
  Nodes({InZone("a", "x", Cpus(2)), InZone("b", "y", Cpus(2)), {"c", Cpus(2)}});
  const spec::Selector by_name{{std::string(spec::kNodeIdLabel), {"c"}}};
  EXPECT_EQ(Ask({1, {{Cpus(1), Zone("y")}, {Cpus(1), by_name}, {Cpus(1), Zone("x")}}}), "b c a");
}

TEST_F(SchedulerTest, TakesTheFirstTierWithRoomAndElseWhicheverComesFree) {
  Nodes({InZone("a", "y", Cpus(1)), InZone("b", "x", Cpus(1)), {"c", Cpus(1)}});
  const auto ask = [&](Epoch epoch) {
    return Ask({.epoch = epoch, .bundles = Each(1, Cpus(1)), .tiers = {Zone("x"), Zone("y")}});
  };
  EXPECT_EQ(ask(1), "b");
  EXPECT_EQ(ask(2), "a");
  EXPECT_EQ(ask(3),
            "needs 1 CPU: 1 node has too little free CPU, 2 lack label "
            "zone=x; with fallback 1: 1 node has too little free CPU, 2 "
            "lack label zone=y; add a node, or allow other nodes, or ask for less, or run fewer "
            "replicas");
  EXPECT_THAT(Release(2), ElementsAre(3));
}

TEST_F(SchedulerTest, AReplacementWaitsForRoomThatIsComingFreeOnlyIfThatIsABetterPlace) {
  Nodes({InZone("a", "x", Cpus(2)), {"b", Cpus(1)}, {"c", Cpus(1)}});
  const auto replace = [&](Epoch epoch, const std::vector<spec::Selector>& tiers,
                           const NodeName& avoid) {
    Ask({.epoch = epoch,
         .bundles = Each(2, Cpus(1)),
         .replaces = {epoch - 1},
         .tiers = tiers,
         .avoid = avoid,
         .replaced_are_stopping = true});
    Release(epoch - 1);
    return fates[epoch];
  };
  EXPECT_EQ(replace(1, {}, ""), "a a");
  EXPECT_EQ(replace(2, {}, ""), "a a");
  EXPECT_EQ(relief, Relief::kReplaced);
  EXPECT_EQ(replace(3, {Zone("x"), {}}, "a"), "a a");
  EXPECT_EQ(replace(4, {}, "a"), "b c");
}

TEST_F(SchedulerTest, SpreadKeepsMembersApartBeforeTheirFurtherBundles) {
  Nodes({{"a", Of({{"CPU", 4}, {"GPU", 2}})}, {"b", Cpus(4)}});
  for (const auto& further : {Cpus(1), Gpus(1)}) {
    scheduler.Reserve({.epoch = 1,
                       .bundles = {{Cpus(1)}, {further}, {Cpus(1), {}, 1}, {further, {}, 1}},
                       .strategy = kSpread});
    const std::vector<Share> shares = scheduler.Decide().granted.at(0).shares;
    EXPECT_NE(shares[0].node, shares[2].node);
    Release(1);
  }
}

TEST_F(SchedulerTest, TheReasonCountsEachLabelTerm) {
  const std::string accelerator(spec::kAcceleratorLabel);
  Nodes({{"fine", Gpus(4), false, {{accelerator, "A100"}}},
         {"leaving", Gpus(4), true, {{accelerator, "A100"}}},
         {"spot", Gpus(4), false, {{accelerator, "A100"}, {"market", "spot"}}},
         {"old", Gpus(4), false, {{accelerator, "T4"}}}});
  EXPECT_THAT(Ask({.epoch = 1,
                   .bundles = Each(2, Gpus(4)),
                   .tiers = {{{accelerator, {"A100"}}, {"market", {"spot"}, true}}}}),
              HasSubstr("needs 4 GPUs for each of 2 members: 1 node has room for 1 of them, 1 "
                        "is draining, 1 has the excluded label market=spot, 1 lacks "
                        "accelerator type A100;"));
}

TEST_F(SchedulerTest, AvoidsANodeWithinATierButNeitherWaitsNorFallsBackForIt) {
  Nodes({InZone("a", "x", Cpus(9)), InZone("b", "x", Cpus(1)), InZone("c", "y", Cpus(9))});
  const auto ask = [&](Epoch epoch) {
    return Ask({.epoch = epoch,
                .bundles = Each(1, Cpus(1)),
                .tiers = {Zone("x"), Zone("y")},
                .avoid = "a"});
  };
  EXPECT_EQ(ask(1), "b");
  EXPECT_EQ(ask(2), "a");
  EXPECT_EQ(Ask({.epoch = 3, .bundles = Each(2, Cpus(1)), .avoid = "c"}), "a a");
}

TEST_F(SchedulerTest, RequestsThatWaitTogetherEachAvoidTheirOwnNode) {
  for (const auto& [epoch, avoid] : {std::pair{1, "a"}, {2, "b"}, {3, "gone"}}) {
    Ask({.epoch = epoch, .bundles = Each(1, Cpus(1)), .avoid = avoid});
  }
  Nodes({{"a", Cpus(2)}, {"b", Cpus(2)}});
  EXPECT_THAT(Granted(), ElementsAre(1, 2, 3));
  EXPECT_EQ(fates[1] + fates[2], "ba");
}

}  // namespace
}  // namespace muster::scheduler
