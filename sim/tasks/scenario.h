#pragma once

#include <cstdint>
#include <ostream>

#include "task_sim/probes.h"

namespace muster::task_sim {

// Runs random work under random faults, lets it settle, and ends every driver. Throws
// sim::Violation. `trace` may be null.
ProbeCounts RunScenario(std::uint64_t seed, std::ostream* trace);

}  // namespace muster::task_sim
