// Rare paths that runs should reach. The simulator counts them, and fails if one never is.
#pragma once

#include <cstdint>
#include <vector>

#include "base/fields.h"

namespace muster::task_sim {

// clang-format off
BOOST_DEFINE_ENUM_CLASS(Probe,
    kCrashBetweenWrites, kCrashBetweenCommands, kDriverDiedUnseen, kLeaseOutlivedController,
    kWarmWorkerReused, kReuseOvertaken, kCpuLent, kRetryMoved, kRetryStayed, kRetryKeptItsTier,
    kNodeDied, kPreempted, kStartFailed, kUnschedulable, kGroupRemovedUnderTask, kRanInBundle,
    kBundleMoved, kActorRestarted, kActorOutlivedCreator, kNestedLease, kSuspended, kCount)
// clang-format on

using ProbeCounts = std::vector<std::int64_t>;  // One a probe.

}  // namespace muster::task_sim
