// Chooses nodes and GPUs for the bundles of one request.
#pragma once

#include <compare>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "scheduler/room.h"

namespace muster::scheduler {

// All of a request that decides where it fits.
struct Demand {
  std::vector<spec::Resources> bundles;
  std::string group;
  int max_per_node = 0;

  auto operator<=>(const Demand&) const = default;
};

// Why one bundle found no node. Each node is counted once, under the constraint hardest to lift.
struct Blocked {
  spec::Resources bundle;
  std::map<std::string, int> too_small;  // By resource: the node has too little even when empty.
  int draining = 0;
  int capped = 0;
  std::map<std::string, int> too_full;  // By resource: the node has too little that is free.
};

using Placed = std::vector<Share>;  // One a bundle, in their order.
using Placement = std::variant<Placed, Blocked>;

// Places every bundle or none, and leaves `room` as it found it.
//
// A bundle goes where its group has the fewest runners besides those `replaced`, then where it
// spares GPUs, then beside what it replaces, then to the first node by name. Equal bundles are
// placed whenever they can be; unequal ones go largest first, with no search. An empty bundle of no
// group, as an import is, may fall back on a draining node.
[[nodiscard]] Placement Place(const Demand& demand, Room& room,
                              const std::vector<Share>& replaced = {});

}  // namespace muster::scheduler
