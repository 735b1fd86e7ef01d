#include "core/node_ranks.h"

#include <random>

#include <gmock/gmock.h>

namespace muster::core {
namespace {

using Position = NodeRanks::Position;
using testing::IsEmpty;

std::map<int, Position> FromScratch(const std::map<int, NodeName>& placement) {
  std::map<NodeName, Position> next;
  std::map<int, Position> positions;
  for (const auto& [rank, node] : placement) {
    const Position first{.node_rank = static_cast<int>(next.size())};
    Position& position = next.try_emplace(node, first).first->second;
    positions[rank] = position;
    ++position.local_rank;
  }
  return positions;
}

TEST(NodeRanks, MovingARankToANodeOfItsOwnDisturbsNoOne) {
  NodeRanks ranks;
  for (const int rank : {0, 1, 2}) ranks.Place(rank, "node" + std::to_string(rank));
  ranks.Renumber();
  ranks.Place(1, "another");
  EXPECT_THAT(ranks.Renumber(), IsEmpty());
  EXPECT_EQ(ranks.PositionOf(1), (Position{.node_rank = 1, .local_rank = 0}));
}

TEST(NodeRanks, DependOnlyOnThePresentPlacementAndReportEveryChange) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  NodeRanks ranks;
  std::map<int, NodeName> placement;
  for (int round = 0; round < 3000; ++round) {
    const auto before = FromScratch(placement);
    for (auto moves = random() % 4; moves > 0; --moves) {
      const int rank = static_cast<int>(random() % 10);
      const NodeName node = random() % 4 == 0 ? "" : std::to_string(random() % 6);
      ranks.Place(rank, node);
      placement[rank] = node;
      if (node.empty()) placement.erase(rank);
    }
    const std::vector<int> changed = ranks.Renumber();
    for (const auto& [rank, position] : FromScratch(placement)) {
      ASSERT_EQ(ranks.PositionOf(rank), position) << "round " << round;
      if (before.contains(rank) && before.at(rank) != position) {
        ASSERT_THAT(changed, testing::Contains(rank));
      }
      auto moved = placement;
      moved[rank] = std::to_string(random() % 7);
      ASSERT_EQ(ranks.PositionIfMoved(rank, moved[rank]), FromScratch(moved).at(rank));
    }
  }
}

}  // namespace
}  // namespace muster::core
