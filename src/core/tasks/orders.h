// What a worker's runner is told.
#pragma once

#include "tasks/state.h"

namespace muster::tasks {

// To launch it or, if it has a fate, to kill it.
[[nodiscard]] protocol::Orders OrdersFor(const State& state, const WorkerRecord& worker);

}  // namespace muster::tasks
