// A cluster's status, derived from its state alone.
#pragma once

#include "core/state.h"
#include "protocol/status.h"

namespace muster::core {

protocol::ClusterStatus StatusOf(const State& state, Time now);

}  // namespace muster::core
