// Stopping: leave the routes, wait for the gateways and the requests, signal, then free the room.
#pragma once

#include "core/turn.h"

namespace muster::core {

// The exit of a gang that gateways may be routing to.
Exit ExitFromRoutes(Turn& turn, Duration grace);

// These move the gang to the slot's stopping ones.
void RetireHolder(Scope& scope, Slot& slot);
void AbandonSuccessor(Scope& scope, Slot& slot);

// Takes each of the slot's stopping gangs as far as it can go now.
void AdvanceStopping(Scope& scope, Slot& slot);

// Takes on a reservation that no record uses. It gets no orders, so it never learns a rank.
void AddStray(Turn& turn, Epoch epoch);
void AdvanceStray(Turn& turn, Epoch epoch);

}  // namespace muster::core
