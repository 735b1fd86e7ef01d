// The Pods and Nodes as Muster's own scheduler would see them, for a plan.
#pragma once

#include <vector>

#include "engine/kubernetes/state.h"
#include "scheduler/floor.h"

namespace muster::engine::pods {

scheduler::Floor FloorOf(const State& state, const std::vector<protocol::NodeUse>& nodes);

}  // namespace muster::engine::pods
