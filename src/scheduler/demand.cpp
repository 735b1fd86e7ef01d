#include "scheduler/demand.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace muster::scheduler {

Demand::Demand(const protocol::ReservationRequest& request)
    : group(request.group),
      max_per_node(request.max_per_node),
      strategy(request.bundles.size() > 1 ? request.strategy : spec::Strategy::kPack),
      tiers(request.tiers) {
  if (tiers.empty()) tiers.emplace_back();

  std::map<Lot, std::vector<std::size_t>> alike;
  for (std::size_t i = 0; i < request.bundles.size(); ++i) {
    const protocol::Bundle& bundle = request.bundles[i];
    runners.push_back(i == 0 || bundle.member != request.bundles[i - 1].member);
    Lot lot{bundle.resources, bundle.selector, max_per_node > 0 && runners.back()};
    lot.apart =
        runners.back() && strategy == spec::Strategy::kSpread && request.bundles.back().member > 0;
    std::erase_if(lot.resources, [](const auto& resource) { return resource.second <= 0; });
    alike[std::move(lot)].push_back(i);
  }
  for (auto& [lot, bundles] : alike) lots.emplace_back(lot).bundles = std::move(bundles);
  std::ranges::sort(lots, {}, [](const Lot& lot) {
    return std::tuple{-AmountOf(lot.resources, kGpu), -std::ssize(lot.resources),
                      -AmountOf(lot.resources, "CPU"), lot.bundles.front()};
  });
}

Lot Demand::Merged() const {
  Lot merged{.capped = max_per_node > 0, .bundles = {0}};
  for (const Lot& lot : lots) {
    for (int i = 0; i < lot.size(); ++i) AddTo(merged.resources, lot.resources);
    merged.selector.insert(merged.selector.end(), lot.selector.begin(), lot.selector.end());
  }
  return merged;
}

void AddTo(spec::Resources& sum, const spec::Resources& more) {
  for (const auto& [name, amount] : more) sum[name] = CappedSum(sum[name], amount);
}

NodeSet BarredByDrain(const Demand& demand, const Lot& lot, const Room& room) {
  return lot.resources.empty() && demand.group.empty() ? room.None() : room.Draining();
}

NodeSet BarredByCap(const Demand& demand, const Lot& lot, const Room& room) {
  return lot.capped ? room.RunnersOf(demand.group).AtLeast(demand.max_per_node) : room.None();
}

NodeSet OpenTo(const Demand& demand, const Lot& lot, const Room& room, NodeSet nodes) {
  nodes &= room.Matching(lot.selector);
  nodes &= room.With(Gauge::kOnePiece, lot.resources);
  nodes -= BarredByDrain(demand, lot, room);
  nodes -= BarredByCap(demand, lot, room);
  return nodes;
}

int SeatsFor(const Demand& demand, const Lot& lot, const Room& room, const NodeSet& open) {
  const Tally& runners = room.RunnersOf(demand.group);
  int seats = 0;
  for (NodeIndex node = open.find_first(); node != NodeSet::npos && seats < lot.size();
       node = open.find_next(node)) {
    int limit = demand.strategy == spec::Strategy::kStrictSpread ? 1 : lot.size() - seats;
    if (lot.capped) limit = std::min(limit, demand.max_per_node - runners.Of(node));
    seats += room[node].Seats(lot.resources, limit);
  }
  return seats;
}

}  // namespace muster::scheduler
