// Drivers come and go, and with them their jobs and all that they hold.
#pragma once

#include <string>

#include "tasks/turn.h"

namespace muster::tasks {

void Admit(Turn& turn, const DriverJoined& joined);

// Frees all that the driver holds, and tells it why. Does nothing if there is no such driver.
void Dismiss(Turn& turn, const DriverId& id, const std::string& reason);

// Likewise, but a job's root is told only once the workers that this stops are gone.
void Leave(Turn& turn, const DriverId& id);

// It went without a word.
void NoteDriverGone(Turn& turn, const DriverId& id, const std::string& reason);

// Enters it in the state and its indexes.
Driver& AddDriver(State& state, DriverRecord record);

// Stops the workers of a job that is over, and forgets the job once nothing of it is left.
void ReviewJob(Turn& turn, Job& job);

// Ends all that a suspension ends by now.
void ApplySuspension(Turn& turn);

}  // namespace muster::tasks
