// Closes the gap between the fleet and what its gateway and controllers have been told.
#pragma once

#include <vector>

#include "service/step.h"
#include "service/turn.h"

namespace muster::service {

// Returns the commands that are due, and notes them in `memory`, which is the turn's.
[[nodiscard]] std::vector<Command> IssueCommands(Turn& turn, Memory& memory);

}  // namespace muster::service
