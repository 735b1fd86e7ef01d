// P7: whatever is not settled has a cause and a cure, and what is settled has none.
#pragma once

#include <string>

#include "core/state.h"
#include "protocol/status.h"

namespace muster::sim {

// Holds in every state.
void ExpectExplained(const protocol::ClusterStatus& status);

// Requires: the application runs as configured, and all is quiet.
void ExpectNothingToExplain(const core::State& state, const std::string& app, Time now);

}  // namespace muster::sim
