// All the nodes, indexed: each question is answered with a set of nodes that is kept up to date as
// bookings come and go, so that placing is a matter of intersecting a few of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/dynamic_bitset.hpp>

#include "scheduler/node_room.h"

namespace muster::scheduler {

using NodeIndex = std::size_t;  // A node's place in the order of names.
using NodeSet = boost::dynamic_bitset<>;

// Leaves only the preferred ones, if there are any. Returns whether there are.
bool Prefer(NodeSet& nodes, const NodeSet& preferred);

// For a range-based loop over a set that is small, or has to be visited whole.
[[nodiscard]] std::vector<NodeIndex> Listed(const NodeSet& nodes);

// A count for each node.
class Tally {
 public:
  explicit Tally(std::size_t nodes) : nodes_(nodes) {}

  void Add(NodeIndex node, int change);

  [[nodiscard]] bool empty() const { return by_count_.empty(); }
  [[nodiscard]] int Of(NodeIndex node) const;
  [[nodiscard]] NodeSet AtLeast(int count) const;  // Requires: count > 0.
  void PreferFewest(NodeSet& nodes) const;

 private:
  std::size_t nodes_;
  std::map<int, NodeSet> by_count_;  // Without zero, and without empty sets.
};

class Room {
 public:
  Room() = default;
  explicit Room(std::vector<Node> nodes);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const NodeRoom& operator[](NodeIndex node) const { return nodes_[node]; }
  [[nodiscard]] std::optional<NodeIndex> Find(const NodeName& name) const;

  [[nodiscard]] NodeSet None() const { return NodeSet(size()); }
  [[nodiscard]] NodeSet All() const { return ~None(); }
  [[nodiscard]] const NodeSet& Draining() const { return draining_; }
  [[nodiscard]] NodeSet NodesOf(const std::vector<Share>& shares) const;
  [[nodiscard]] const Tally& RunnersOf(const std::string& group) const;

  // The first time that a term or an amount is asked about, every node is visited.
  [[nodiscard]] NodeSet Matching(const spec::Selector& selector) const;
  [[nodiscard]] NodeSet With(Gauge gauge, const spec::Resources& at_least) const;

  // Takes if `sign` is 1, and returns if it is -1. Requires: each share's node is here.
  void Add(const Share& share, int sign);
  void Take(const std::vector<Share>& shares);
  void Return(const std::vector<Share>& shares);

 private:
  using Thresholds = std::map<std::pair<Gauge, std::int64_t>, NodeSet>;

  std::vector<NodeRoom> nodes_;
  std::map<NodeName, NodeIndex> by_name_;
  NodeSet draining_;
  std::map<std::string, Tally> runners_by_group_;
  Tally no_runners_{0};

  mutable std::map<spec::LabelTerm, NodeSet> by_term_;
  mutable std::map<std::string, Thresholds> by_resource_;
};

}  // namespace muster::scheduler
