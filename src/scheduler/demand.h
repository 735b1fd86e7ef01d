// All of a request that decides whether it fits, and the nodes that each constraint leaves.
#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <vector>

#include "protocol/engine.h"
#include "scheduler/room.h"

namespace muster::scheduler {

// Bundles that can stand in for each other.
struct Lot {
  spec::Resources resources;
  spec::Selector selector;
  bool capped = false;               // Each counts towards `max_per_node`.
  bool apart = false;                // Each holds a member, and SPREAD evens those out first.
  std::vector<std::size_t> bundles;  // Their places in the request.

  [[nodiscard]] int size() const { return static_cast<int>(bundles.size()); }

  auto operator<=>(const Lot&) const = default;
};

struct Demand {
  explicit Demand(const protocol::ReservationRequest& request);

  [[nodiscard]] std::size_t size() const { return runners.size(); }

  // All its bundles as if they were one.
  [[nodiscard]] Lot Merged() const;

  auto operator<=>(const Demand&) const = default;

  std::vector<Lot> lots;      // Largest first.
  std::vector<bool> runners;  // For each bundle, whether a runner runs in it.
  std::string group;
  int max_per_node;
  spec::Strategy strategy;            // kPack if there is only one bundle.
  std::vector<spec::Selector> tiers;  // Never empty.
};

void AddTo(spec::Resources& sum, const spec::Resources& more);

// An empty bundle of no group, as an import is, may fall back on a draining node.
[[nodiscard]] NodeSet BarredByDrain(const Demand& demand, const Lot& lot, const Room& room);
[[nodiscard]] NodeSet BarredByCap(const Demand& demand, const Lot& lot, const Room& room);

// Those of `nodes` that could take one bundle of the lot now.
[[nodiscard]] NodeSet OpenTo(const Demand& demand, const Lot& lot, const Room& room, NodeSet nodes);

// How many of the lot's bundles fit now if the other lots stay away. Requires: `open` is OpenTo it.
[[nodiscard]] int SeatsFor(const Demand& demand, const Lot& lot, const Room& room,
                           const NodeSet& open);

}  // namespace muster::scheduler
