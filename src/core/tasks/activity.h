// What people are shown of tasks, actors and placement groups. Nothing is decided by it.
#pragma once

#include "protocol/status.h"
#include "tasks/turn.h"

namespace muster::tasks {

// Keeps a bounded part of it.
void NoteActivity(Turn& turn, Driver& driver, const protocol::Activity& activity);

// Adds the summary, the concerns and the nodes.
void AddToStatus(const State& state, protocol::ClusterStatus& status);

}  // namespace muster::tasks
