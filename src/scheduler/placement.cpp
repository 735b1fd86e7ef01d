#include "scheduler/placement.h"

#include <algorithm>
#include <utility>

namespace muster::scheduler {
namespace {

using spec::Strategy;

// PACK does not tell apart nodes that have room for more bundles than this.
constexpr std::size_t kLookAhead = 64;

class BookingTaste final : public Taste {
 public:
  BookingTaste(const Demand& demand, const Room& room, const std::vector<Share>& replaced,
               const spec::Selector& prefer)
      : demand_(demand),
        room_(room),
        preferred_(room.Matching(prefer)),
        beside_replaced_(room.NodesOf(replaced)),
        staying_(room.RunnersOf(demand.group)),
        members_(room.size()) {
    for (const Share& share : replaced) {
      if (share.runner && share.group == demand.group) staying_.Add(*room.Find(share.node), -1);
    }
  }

  void Narrow(NodeSet& nodes, std::span<const Lot* const> left, const Tally& used) override {
    Prefer(nodes, ~room_.Draining());
    Prefer(nodes, preferred_);
    if (left.front()->apart) members_.PreferFewest(nodes);
    if (demand_.strategy == Strategy::kSpread) used.PreferFewest(nodes);
    if (demand_.strategy == Strategy::kPack && !Prefer(nodes, used.AtLeast(1))) {
      PreferRoomForMost(nodes, left);
    }
    staying_.PreferFewest(nodes);
    SpareGpus(nodes, AmountOf(left.front()->resources, kGpu));
    Prefer(nodes, beside_replaced_);
  }

  void OnPut(NodeIndex node, const Share& share) override { CountRunner(node, share, 1); }
  void OnTakenUp(NodeIndex node, const Share& share) override { CountRunner(node, share, -1); }

 private:
  void CountRunner(NodeIndex node, const Share& share, int sign) {
    if (!share.runner) return;
    staying_.Add(node, sign);
    members_.Add(node, sign);
  }

  void PreferRoomForMost(NodeSet& nodes, std::span<const Lot* const> left) const {
    spec::Resources sum = left.front()->resources;
    for (const Lot* lot : left.first(std::min(left.size(), kLookAhead)).subspan(1)) {
      AddTo(sum, lot->resources);
      if (!Prefer(nodes, room_.With(Gauge::kFree, sum) & room_.Matching(lot->selector))) return;
    }
  }

  // Neither uses up a GPU node without needing one, nor starts on an unused GPU.
  void SpareGpus(NodeSet& nodes, std::int64_t needed) const {
    if (needed == 0) {
      Prefer(nodes, room_.With(Gauge::kTotal, {{kGpu, 1}}).flip());
    } else if (needed < spec::kResourceUnit) {
      Prefer(nodes, room_.With(Gauge::kLeftover, {{kGpu, needed}}));
    }
  }

  const Demand& demand_;
  const Room& room_;
  NodeSet preferred_;
  NodeSet beside_replaced_;
  Tally staying_;  // The group's runners.
  Tally members_;  // The request's own.
};

Placement PlaceOn(const NodeSet& nodes, const Demand& demand, Room& room, Taste& taste) {
  if (demand.strategy == Strategy::kPack && demand.size() > 1) {
    Placement on_one = Search(demand, Strategy::kStrictPack, nodes, room, taste);
    if (on_one.shares) return on_one;
  }
  return Search(demand, demand.strategy, nodes, room, taste);
}

}  // namespace

Placement Place(const Demand& demand, Room& room, const std::vector<Share>& replaced,
                const NodeName& avoid, const spec::Selector& prefer) {
  BookingTaste taste(demand, room, replaced, prefer);
  const std::optional<NodeIndex> avoided = room.Find(avoid);
  bool gave_up = false;
  for (std::size_t tier = 0; tier < demand.tiers.size(); ++tier) {
    NodeSet nodes = room.Matching(demand.tiers[tier]);
    Placement placement = PlaceOn(nodes, demand, room, taste);
    gave_up = gave_up || placement.gave_up;
    if (!placement.shares) continue;
    placement.tier = tier;
    if (!avoided || !room.NodesOf(*placement.shares)[*avoided]) return placement;
    Placement elsewhere = PlaceOn(nodes.reset(*avoided) - room.Draining(), demand, room, taste);
    if (elsewhere.shares) placement.shares = std::move(elsewhere.shares);
    return placement;
  }
  return {.gave_up = gave_up};
}

Placement PlaceInstead(const Demand& demand, Room& room, const std::vector<Share>& replaced,
                       const NodeName& avoid) {
  room.Return(replaced);
  Placement placement = Place(demand, room, {}, avoid);
  room.Take(replaced);
  return placement;
}

bool IsBetter(const Placement& one, const Placement& other, const Demand& demand,
              const Room& room) {
  if (one.tier != other.tier) return one.tier < other.tier;
  return demand.strategy == Strategy::kPack &&
         room.NodesOf(*one.shares).count() < room.NodesOf(*other.shares).count();
}

}  // namespace muster::scheduler
