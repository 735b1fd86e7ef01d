// One run: a seed picks the cluster, the edits and the faults.
#pragma once

#include <cstdint>
#include <ostream>

#include "sim/universe.h"

namespace muster::sim {

// Lets edits and faults loose, then stops them and checks that the service settles, and that
// deleting everything leaves nothing. Throws Violation. `trace` may be null, and changes nothing.
ProbeCounts RunScenario(std::uint64_t seed, std::ostream* trace);

}  // namespace muster::sim
