#include "scheduler/placement.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace muster::scheduler {
namespace {

std::optional<std::string> NeverHas(const Node& node, const spec::Resources& bundle) {
  for (const auto& [name, amount] : bundle) {
    if (amount > AmountOf(node.resources, name)) return name;
  }
  return std::nullopt;
}

// Counts `room` in `blocked` if it cannot take that bundle.
bool RuleOut(const NodeRoom& room, const Demand& demand, Blocked& blocked) {
  const bool may_use_draining = blocked.bundle.empty() && demand.group.empty();
  if (const auto resource = NeverHas(room.node(), blocked.bundle)) {
    ++blocked.too_small[*resource];
  } else if (room.node().draining && !may_use_draining) {
    ++blocked.draining;
  } else if (demand.max_per_node > 0 && room.RunnersOf(demand.group) >= demand.max_per_node) {
    ++blocked.capped;
  } else if (const auto lacking = room.Lacks(blocked.bundle)) {
    ++blocked.too_full[*lacking];
  } else {
    return false;
  }
  return true;
}

// Whether `share` would start on an unused GPU, or use up a GPU node without needing one.
bool SpendsGpu(const NodeRoom& room, const Share& share) {
  return share.gpus.empty() ? room.node().resources.contains(kGpu)
                            : !room.GpuInUse(share.gpus.front());
}

std::variant<Share, Blocked> PlaceBundle(const spec::Resources& bundle, const Demand& demand,
                                         const Room& room, const std::vector<Share>& replaced) {
  Blocked blocked{.bundle = bundle};
  std::optional<Share> best;
  std::tuple<bool, std::ptrdiff_t, bool, bool> best_cost;
  for (const auto& [name, node] : room) {
    if (RuleOut(node, demand, blocked)) continue;
    Share share{.node = name, .gpus = node.ChooseGpus(AmountOf(bundle, kGpu))};
    const auto leaving = std::ranges::count(replaced, name, &Share::node);
    const std::tuple cost{node.node().draining, node.RunnersOf(demand.group) - leaving,
                          SpendsGpu(node, share), leaving == 0};
    if (!best || cost < best_cost) {
      best = std::move(share);
      best_cost = cost;
    }
  }
  if (!best) return blocked;
  best->group = demand.group;
  best->resources = bundle;
  return *std::move(best);
}

std::vector<std::size_t> LargestFirst(const std::vector<spec::Resources>& bundles) {
  std::vector<std::size_t> order(bundles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    const spec::Resources& bundle = bundles[index];
    return std::tuple{-AmountOf(bundle, kGpu), -std::ssize(bundle), -AmountOf(bundle, "CPU"),
                      index};
  });
  return order;
}

}  // namespace

Placement Place(const Demand& demand, Room& room, const std::vector<Share>& replaced) {
  const std::vector<std::size_t> order = LargestFirst(demand.bundles);
  std::vector<Share> taken;
  for (const std::size_t index : order) {
    auto choice = PlaceBundle(demand.bundles[index], demand, room, replaced);
    if (auto* blocked = std::get_if<Blocked>(&choice)) {
      Return(room, taken);
      return std::move(*blocked);
    }
    const Share& share = taken.emplace_back(std::get<Share>(std::move(choice)));
    room.at(share.node).Take(share);
  }
  Return(room, taken);

  Placed placed(taken.size());
  for (std::size_t i = 0; i < taken.size(); ++i) placed[order[i]] = std::move(taken[i]);
  return placed;
}

}  // namespace muster::scheduler
