// If a placement exists, it is found.
#include "brute_force.h"

#include <gtest/gtest.h>

namespace muster::scheduler {
namespace {

using protocol::ReservationRequest;

bool Uses(const std::vector<Share>& shares, const NodeName& node) {
  return std::ranges::count(shares, node, &Share::node) > 0;
}

void ExpectTheBestKindOfPlace(ReservationRequest request, const spec::Selector& tier,
                              const std::vector<Node>& nodes, const std::vector<Share>& booked,
                              const std::vector<Share>& shares) {
  EXPECT_TRUE(BruteForce(nodes, booked).Allows(request, tier, shares));
  const bool avoided = !Uses(shares, request.avoid);
  std::vector<Node> others = nodes;
  std::erase_if(others, [&](const Node& node) { return node.name == request.avoid; });
  EXPECT_EQ(avoided, BruteForce(others, booked).Fits(request, tier));

  if (request.strategy != spec::Strategy::kPack) return;
  request.strategy = spec::Strategy::kStrictPack;
  BruteForce on_one_node(avoided ? others : nodes, booked);
  EXPECT_EQ(on_one_node.Allows(request, tier, shares), on_one_node.Fits(request, tier));
}

TEST(BruteForceTest, AgreesOnWhatFitsAndInWhichTier) {
  std::map<std::pair<spec::Strategy, bool>, int> outcomes;
  for (int seed = 0; seed < 1'000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::vector<Node> nodes = dice.AnyNodes(1 + dice.Below(4));
    Scheduler scheduler;
    scheduler.Load(nodes, {});
    std::vector<Share> booked;
    for (Epoch epoch = 0; epoch < 5; ++epoch) {
      const ReservationRequest request = dice.AnyRequest(epoch, 6);
      scheduler.Reserve(request);
      const Decisions decisions = scheduler.Decide();
      const auto tier = BruteForce(nodes, booked).TierFor(request);
      ASSERT_EQ(decisions.granted.size(), tier ? 1 : 0);
      if (request.bundles.size() > 1) ++outcomes[{request.strategy, tier.has_value()}];
      if (tier) {
        const std::vector<Share>& shares = decisions.granted[0].shares;
        ExpectTheBestKindOfPlace(request, *tier, nodes, booked, shares);
        booked.insert(booked.end(), shares.begin(), shares.end());
      } else {
        scheduler.Release(epoch);
      }
    }
  }
  EXPECT_EQ(outcomes.size(), 8);
  for (const auto& [outcome, count] : outcomes) EXPECT_GT(count, 30);
}

}  // namespace
}  // namespace muster::scheduler
