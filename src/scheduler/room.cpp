#include "scheduler/room.h"

#include <algorithm>

namespace muster::scheduler {
namespace {

// An index that has this many entries starts afresh.
constexpr std::size_t kMaxRemembered = 256;

template <typename Key, typename Test>
const NodeSet& Remembered(std::map<Key, NodeSet>& index, const Key& key,
                          const std::vector<NodeRoom>& nodes, Test test) {
  if (const auto found = index.find(key); found != index.end()) return found->second;
  if (index.size() >= kMaxRemembered) index.clear();
  NodeSet& passing = index[key];
  for (const NodeRoom& node : nodes) passing.push_back(test(node));
  return passing;
}

}  // namespace

bool Prefer(NodeSet& nodes, const NodeSet& preferred) {
  if (!nodes.intersects(preferred)) return false;
  nodes &= preferred;
  return true;
}

std::vector<NodeIndex> Listed(const NodeSet& nodes) {
  std::vector<NodeIndex> members;
  for (auto node = nodes.find_first(); node != NodeSet::npos; node = nodes.find_next(node)) {
    members.push_back(node);
  }
  return members;
}

void Tally::Add(NodeIndex node, int change) {
  const int before = Of(node);
  if (before != 0 && by_count_.at(before).reset(node).none()) by_count_.erase(before);
  if (before + change != 0) by_count_.try_emplace(before + change, nodes_).first->second.set(node);
}

int Tally::Of(NodeIndex node) const {
  for (const auto& [count, nodes] : by_count_) {
    if (nodes[node]) return count;
  }
  return 0;
}

NodeSet Tally::AtLeast(int count) const {
  NodeSet nodes(nodes_);
  for (auto level = by_count_.lower_bound(count); level != by_count_.end(); ++level) {
    nodes |= level->second;
  }
  return nodes;
}

void Tally::PreferFewest(NodeSet& nodes) const {
  if (empty() || Prefer(nodes, AtLeast(1).flip())) return;
  for (const auto& [count, level] : by_count_) {
    if (Prefer(nodes, level)) return;
  }
}

Room::Room(std::vector<Node> nodes) : no_runners_(nodes.size()) {
  std::ranges::sort(nodes, {}, &Node::name);
  for (Node& node : nodes) {
    by_name_[node.name] = nodes_.size();
    draining_.push_back(node.draining);
    nodes_.emplace_back(std::move(node));
  }
}

std::optional<NodeIndex> Room::Find(const NodeName& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

NodeSet Room::NodesOf(const std::vector<Share>& shares) const {
  NodeSet nodes = None();
  for (const Share& share : shares) nodes.set(by_name_.at(share.node));
  return nodes;
}

const Tally& Room::RunnersOf(const std::string& group) const {
  const auto found = runners_by_group_.find(group);
  return found == runners_by_group_.end() ? no_runners_ : found->second;
}

NodeSet Room::Matching(const spec::Selector& selector) const {
  NodeSet nodes = All();
  for (const spec::LabelTerm& term : selector) {
    nodes &= Remembered(by_term_, term, nodes_, [&](const NodeRoom& node) {
      return spec::Holds(term, node.node().labels);
    });
  }
  return nodes;
}

NodeSet Room::With(Gauge gauge, const spec::Resources& at_least) const {
  NodeSet nodes = All();
  if (by_resource_.size() >= kMaxRemembered) by_resource_.clear();
  for (const auto& need : at_least) {
    nodes &= Remembered(
        by_resource_[need.first], std::pair(gauge, need.second), nodes_,
        [&](const NodeRoom& node) { return node.Read(gauge, need.first) >= need.second; });
  }
  return nodes;
}

void Room::Add(const Share& share, int sign) {
  const NodeIndex node = by_name_.at(share.node);
  nodes_[node].Add(share, sign);
  for (const auto& [resource, amount] : share.resources) {
    for (auto& [threshold, nodes] : by_resource_[resource]) {
      nodes[node] = nodes_[node].Read(threshold.first, resource) >= threshold.second;
    }
  }
  if (!share.runner) return;
  const auto runners = runners_by_group_.try_emplace(share.group, size()).first;
  runners->second.Add(node, sign);
  if (runners->second.empty()) runners_by_group_.erase(runners);
}

void Room::Take(const std::vector<Share>& shares) {
  for (const Share& share : shares) Add(share, 1);
}

void Room::Return(const std::vector<Share>& shares) {
  for (const Share& share : shares) Add(share, -1);
}

}  // namespace muster::scheduler
