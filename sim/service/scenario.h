// One seeded run: edits and faults, then calm, then a suspension that must leave nothing.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "servicesim/probes.h"

namespace muster::service::model {

// Returns how often each Probe was reached. Throws sim::Violation. `trace` may be null.
std::vector<std::int64_t> RunScenario(std::uint64_t seed, std::ostream* trace);

}  // namespace muster::service::model
