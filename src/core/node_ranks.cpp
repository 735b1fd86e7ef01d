#include "core/node_ranks.h"

#include <algorithm>
#include <utility>

namespace muster::core {

void NodeRanks::Place(int rank, const NodeName& node) {
  if (NodeOf(rank) == node) return;
  if (std::cmp_greater_equal(rank, ranks_.size())) ranks_.resize(rank + 1);
  if (const NodeName before = std::exchange(ranks_[rank].node, node); !before.empty()) {
    hosts_.at(before).ranks.erase(rank);
    stale_.insert(before);
  }
  if (node.empty()) return;
  hosts_[node].ranks.insert(rank);
  stale_.insert(node);
}

const NodeName& NodeRanks::NodeOf(int rank) const {
  static const NodeName kNowhere;
  return std::cmp_less(rank, ranks_.size()) ? ranks_[rank].node : kNowhere;
}

NodeRanks::Position NodeRanks::PositionIfMoved(int rank, const NodeName& node) const {
  Position position;
  int key = rank;
  if (const auto host = hosts_.find(node); host != hosts_.end()) {
    const std::set<int>& ranks = host->second.ranks;
    position.local_rank = static_cast<int>(std::distance(ranks.begin(), ranks.lower_bound(rank)));
    key = std::min(key, host->second.key);
  }
  const auto next = order_.lower_bound(key);
  position.node_rank =
      next == order_.end() ? static_cast<int>(order_.size()) : hosts_.at(next->second).node_rank;
  return position;
}

std::vector<int> NodeRanks::Renumber() {
  Reorder();
  std::vector<int> changed;
  for (const NodeName& name : std::exchange(stale_, {})) {
    const Host& host = hosts_.at(name);
    Position position{.node_rank = host.node_rank};
    for (const int rank : host.ranks) {
      if (std::exchange(ranks_[rank].position, position) != position) changed.push_back(rank);
      ++position.local_rank;
    }
    if (host.ranks.empty()) hosts_.erase(name);
  }
  return changed;
}

void NodeRanks::Reorder() {
  std::set<int> moved_keys;
  for (const NodeName& name : stale_) {
    const int key = std::exchange(hosts_.at(name).key, -1);
    if (order_.erase(key) != 0) moved_keys.insert(key);
  }
  for (const NodeName& name : stale_) {
    Host& host = hosts_.at(name);
    if (host.ranks.empty()) continue;
    host.key = *host.ranks.begin();
    order_.emplace(host.key, name);
    moved_keys.insert(host.key);
  }
  if (!moved_keys.empty()) RenumberNodes(*moved_keys.begin(), *moved_keys.rbegin());
}

void NodeRanks::RenumberNodes(int first_key, int last_key) {
  auto node = order_.lower_bound(first_key);
  int node_rank = node == order_.begin() ? 0 : hosts_.at(std::prev(node)->second).node_rank + 1;
  for (; node != order_.end(); ++node, ++node_rank) {
    if (std::exchange(hosts_.at(node->second).node_rank, node_rank) != node_rank) {
      stale_.insert(node->second);
    } else if (node->first > last_key) {
      return;  // Past all that moved, and back in step.
    }
  }
}

}  // namespace muster::core
