// Explains what has failed in a deployment: now, lately, or for good.
#pragma once

#include "core/concern_list.h"
#include "core/state.h"

namespace muster::core {

// How long a replica's failure stays explained once it has been replaced.
inline constexpr Duration kFailureMemory = std::chrono::minutes(10);

void ExplainFailures(const Deployment& deployment, Time now, ConcernList& list);

}  // namespace muster::core
