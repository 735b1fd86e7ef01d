// Chooses among the places where a request fits.
#pragma once

#include <vector>

#include "scheduler/search.h"

namespace muster::scheduler {

// Places every bundle or none, in the first tier that has room, and leaves `room` as it found it.
//
// Within a tier it keeps off `avoid` if it can. A bundle then goes to a node that satisfies
// `prefer`, then where its strategy wants it, then where its group has the fewest runners besides
// those `replaced`, then where it spares GPUs, then beside what it replaces, then to the first node
// by name.
[[nodiscard]] Placement Place(const Demand& demand, Room& room,
                              const std::vector<Share>& replaced = {}, const NodeName& avoid = {},
                              const spec::Selector& prefer = {});

// The same, as if what it replaces had been released.
[[nodiscard]] Placement PlaceInstead(const Demand& demand, Room& room,
                                     const std::vector<Share>& replaced,
                                     const NodeName& avoid = {});

// Whether `one` is in an earlier tier, or packs onto fewer nodes. Requires: both have shares.
[[nodiscard]] bool IsBetter(const Placement& one, const Placement& other, const Demand& demand,
                            const Room& room);

}  // namespace muster::scheduler
