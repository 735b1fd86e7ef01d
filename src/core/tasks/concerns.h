// What tasks, actors and placement groups wait for.
#pragma once

#include <vector>

#include "protocol/status.h"
#include "tasks/state.h"

namespace muster::tasks {

// Those that wait for one reason share a concern, and there is a bound on the reasons.
[[nodiscard]] std::vector<protocol::Concern> ConcernsOf(const State& state);

}  // namespace muster::tasks
