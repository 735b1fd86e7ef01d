// Where each replica of a deployment is, and what it waits for.
#pragma once

#include <vector>

#include "core/state.h"
#include "protocol/status.h"

namespace muster::core {

// By rank, then epoch.
std::vector<protocol::ReplicaStatus> ReplicaStatusesOf(const State& state,
                                                       const Deployment& deployment, Time now);

}  // namespace muster::core
