// One run: a seeded series of changes, each planned and then made.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "base/fields.h"

namespace muster::sim {

// clang-format off
BOOST_DEFINE_ENUM_CLASS(PlanProbe,
    kPlanned, kExactToTheNode, kExactButForNodes, kShortYetRight, kOrderMattered, kPlannedMidway,
    kStarted, kStopped, kRestarted, kMoved, kReconfigured, kLeftWaiting, kStoppedFirst, kGap,
    kCount)
// clang-format on

// Returns how often each probe was reached. Throws Violation if a plan was wrong.
std::vector<std::int64_t> RunPlanScenario(std::uint64_t seed, std::ostream* trace);

}  // namespace muster::sim
