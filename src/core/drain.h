// What a node's drain means for the gangs on it.
#pragma once

#include <optional>

#include "core/state.h"

namespace muster::core {

struct Displacement {
  NodeName node;
  std::optional<Time> leave_at;  // When it leaves the routes, with or without a successor.
  std::optional<Time> deadline;  // When it must be gone.
};

// Absent unless any of its room is on a draining node. With several, the earliest deadline counts.
std::optional<Displacement> DisplacementOf(const State& state, const Gang& gang);

// Returns whether anything changed.
bool NoteDrains(State& state, const std::vector<protocol::Drain>& drains, Time now);

}  // namespace muster::core
