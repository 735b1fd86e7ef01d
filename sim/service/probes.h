// Rare paths that runs should reach. The simulator counts them, and fails if one never is.
#pragma once

#include "base/fields.h"

namespace muster::service::model {

// clang-format off
BOOST_DEFINE_ENUM_CLASS(Probe,
    kCrashBeforeStoring, kCrashBetweenCommands, kCrashWhileDeleting, kStoreFailed,
    kTimerTakenOver, kFailoverForController, kFailoverForApplication, kFailoverCompleted,
    kReplacementDropped, kAttemptsSpent, kUpgradeCompleted, kUpgradeInSteps, kSteppedBack,
    kFailedByErrors, kFailedByHealth, kUndoneAfterSwitch, kStartedOver, kDeletedByForce,
    kGraceRanOut, kResumed, kSettledShortOfRoom, kCount)
// clang-format on

}  // namespace muster::service::model
