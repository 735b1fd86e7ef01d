#include "core/invariants.h"

#include <algorithm>

#include "core/marks.h"
#include "core/orders.h"

namespace muster::core {
namespace {

std::string_view BrokenOwnership(const State& state, const Slot& slot, const SlotId& id) {
  for (const Gang* gang : slot.Gangs()) {
    if (gang->epoch() > state.last_epoch) return "every epoch was handed out";
    if (gang->record.launch.GangSize() != id.ranks.count) return "a gang is as large as its slot";
    const auto owner = state.gangs.find(gang->epoch());
    if (owner == state.gangs.end() || owner->second != id) return "a gang has one slot for life";
    if (slot.successor && gang->epoch() > slot.successor->epoch()) {
      return "a successor has its slot's highest epoch";
    }
  }
  return {};
}

std::string_view BrokenNodeRanks(const Deployment& deployment) {
  std::map<NodeName, NodeRanks::Position> next;
  for (int rank = 0; rank < deployment.WantedReplicas(); ++rank) {
    const NodeName& node = deployment.node_ranks.NodeOf(rank);
    if (node.empty()) continue;
    const NodeRanks::Position first{.node_rank = static_cast<int>(next.size())};
    NodeRanks::Position& expected = next.try_emplace(node, first).first->second;
    if (deployment.node_ranks.PositionOf(rank) != expected) {
      return "node ranks and local ranks count from 0 without gaps";
    }
    ++expected.local_rank;
  }
  return {};
}

std::string_view BrokenDeploymentRule(const State& state, const Deployment& deployment, SlotId id) {
  std::array<int, kMarkCount> counts{};
  int wanted = 0;
  for (const auto& [ranks, slot] : deployment.slots) {
    id.ranks = ranks;
    if (const auto rule = BrokenSlotRule(state, deployment, id); !rule.empty()) return rule;
    if (slot.marks != MarksOf(state, deployment, slot)) return "marks are up to date";
    for (int mark = 0; mark < kMarkCount; ++mark) counts[mark] += slot.marks[mark] ? 1 : 0;
    wanted += deployment.Wants(slot) ? 1 : 0;
  }
  if (wanted != deployment.WantedSlots()) return "wanted slots exist";
  for (int mark = 0; mark < kMarkCount; ++mark) {
    if (counts[mark] != deployment.CountOf(static_cast<Mark>(mark))) return "marks are indexed";
  }
  return BrokenNodeRanks(deployment);
}

}  // namespace

std::string_view BrokenSlotRule(const State& state, const Deployment& deployment,
                                const SlotId& id) {
  const Slot& slot = deployment.slots.at(id.ranks);
  const bool wanted = deployment.Wants(slot);
  if (wanted && !slot.successor && !Covered(deployment, slot)) {
    return "a wanted rank is held or being filled";
  }
  if (slot.serving && deployment.Servers(slot).size() > 1) return "a rank has one holder";
  if (!wanted && slot.successor) return "nothing starts in a surplus slot";
  if (slot.serving && !slot.serving->Held()) return "a serving gang has its reservation";
  if (!slot.route.endpoints.empty() &&
      (!slot.serving || slot.route.epoch != slot.serving->epoch())) {
    return "only a slot's holder takes requests";
  }
  if (deployment.node_ranks.NodeOf(id.ranks.first) != PlacedNode(deployment, id.ranks.first)) {
    return "node ranks follow the placement";
  }
  return BrokenOwnership(state, slot, id);
}

std::string_view BrokenRule(const State& state) {
  std::size_t gangs = 0;
  for (const auto& [name, app] : state.apps) {
    for (const auto& [row, deployment] : app.deployments) {
      const auto rule = BrokenDeploymentRule(state, deployment, {.app = name, .row = row});
      if (!rule.empty()) return rule;
      for (const auto& [ranks, slot] : deployment.slots) gangs += slot.Gangs().size();
    }
  }
  return gangs == state.gangs.size() ? "" : "every indexed gang is in a slot";
}

}  // namespace muster::core
