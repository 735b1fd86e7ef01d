#include "core/invariants.h"

#include <algorithm>

#include "core/marks.h"
#include "core/orders.h"

namespace muster::core {
namespace {

std::string_view BrokenOwnership(const State& state, const Slot& slot, const SlotId& id) {
  for (const Gang* gang : slot.Gangs()) {
    if (gang->epoch() > state.last_epoch) return "every epoch was handed out";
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
  for (int index = 0; std::cmp_less(index, deployment.slots.size()); ++index) {
    for (int member = 0; member < kGangSize; ++member) {
      const int rank = RankOf(index, member);
      const NodeName& node = deployment.node_ranks.NodeOf(rank);
      if (node.empty()) continue;
      const NodeRanks::Position first{.node_rank = static_cast<int>(next.size())};
      NodeRanks::Position& expected = next.try_emplace(node, first).first->second;
      if (deployment.node_ranks.PositionOf(rank) != expected) {
        return "node ranks and local ranks count from 0 without gaps";
      }
      ++expected.local_rank;
    }
  }
  return {};
}

std::string_view BrokenDeploymentRule(const State& state, const Deployment& deployment, SlotId id) {
  if (std::cmp_less(deployment.slots.size(), deployment.WantedSlots())) return "wanted slots exist";
  std::array<int, kMarkCount> counts{};
  for (const Slot& slot : deployment.slots) {
    if (const auto rule = BrokenSlotRule(state, deployment, id); !rule.empty()) return rule;
    if (slot.marks != MarksOf(state, deployment, id.index)) return "marks are up to date";
    for (int mark = 0; mark < kMarkCount; ++mark) counts[mark] += slot.marks[mark] ? 1 : 0;
    ++id.index;
  }
  for (int mark = 0; mark < kMarkCount; ++mark) {
    if (counts[mark] != deployment.CountOf(static_cast<Mark>(mark))) return "marks are indexed";
  }
  return BrokenNodeRanks(deployment);
}

}  // namespace

std::string_view BrokenSlotRule(const State& state, const Deployment& deployment,
                                const SlotId& id) {
  const Slot& slot = deployment.slots[id.index];
  const bool wanted = id.index < deployment.WantedSlots();
  if (wanted && !slot.serving && !slot.successor) return "a wanted rank is held or being filled";
  if (!wanted && slot.successor) return "nothing starts in a surplus slot";
  if (slot.serving && !slot.serving->Held()) return "a serving gang has its reservation";
  if (!slot.route.endpoints.empty() &&
      (!slot.serving || slot.route.epoch != slot.serving->epoch())) {
    return "only a slot's holder takes requests";
  }
  const Gang* placed = PlacedGang(deployment, id.index);
  const NodeName& node = deployment.node_ranks.NodeOf(RankOf(id.index, 0));
  if (placed != nullptr ? placed->members.front().seat.node != node : !node.empty()) {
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
      for (const Slot& slot : deployment.slots) gangs += slot.Gangs().size();
    }
  }
  return gangs == state.gangs.size() ? "" : "every indexed gang is in a slot";
}

}  // namespace muster::core
