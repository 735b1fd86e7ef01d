// One run: a seeded series of changes, each planned and then made.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "base/fields.h"

namespace muster::sim {

// clang-format off
BOOST_DEFINE_ENUM_CLASS(PlanProbe,
    kPlanned, kExactToTheNode, kStarted, kStopped, kRestarted, kMoved, kReconfigured, kLeftWaiting,
    kStoppedFirst, kGap, kOrderMattered, kPlannedMidway,
    kX1, kX2, kX3, kX4, kX5, kX6, kX7,
    kCount)
// clang-format on

// Returns how often each probe was reached. Throws Violation if a plan was wrong.
std::vector<std::int64_t> RunPlanScenario(std::uint64_t seed, std::ostream* trace);

}  // namespace muster::sim
