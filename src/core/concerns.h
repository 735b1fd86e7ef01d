// What each unsettled thing of a cluster waits for, from the present state alone.
#pragma once

#include <vector>

#include "core/state.h"
#include "protocol/status.h"

namespace muster::core {

// Worst first.
[[nodiscard]] std::vector<protocol::Concern> ConcernsOf(const State& state, Time now);

}  // namespace muster::core
