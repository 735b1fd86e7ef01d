// Node ranks and local ranks, which depend only on where a deployment's ranks are now.
//
// Nodes are numbered by the lowest rank that each hosts, and a node's replicas by their ranks. So
// rank 0 is always on node 0, and a replacement that moves between nodes of its own changes
// nothing.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/ids.h"

namespace muster::core {

class NodeRanks {
 public:
  struct Position {
    int node_rank = 0;
    int local_rank = 0;

    bool operator==(const Position&) const = default;
  };

  // An empty `node` takes the rank away. Positions are stale until Renumber.
  void Place(int rank, const NodeName& node);

  // Returns the ranks whose position changed. The work grows with what moved, not with the size.
  std::vector<int> Renumber();

  // Empty if the rank is not placed.
  [[nodiscard]] const NodeName& NodeOf(int rank) const;

  // Requires: the rank is placed.
  [[nodiscard]] Position PositionOf(int rank) const { return ranks_.at(rank).position; }

  // What PositionOf would give if the rank alone moved to `node`.
  [[nodiscard]] Position PositionIfMoved(int rank, const NodeName& node) const;

 private:
  struct Entry {
    NodeName node;
    Position position;
  };

  struct Host {
    std::set<int> ranks;
    int key = -1;  // Its key in `order_`, if it is there.
    int node_rank = 0;
  };

  void Reorder();
  void RenumberNodes(int first_key, int last_key);

  std::vector<Entry> ranks_;
  std::map<NodeName, Host> hosts_;
  std::map<int, NodeName> order_;  // By lowest rank.
  std::set<NodeName> stale_;
};

}  // namespace muster::core
