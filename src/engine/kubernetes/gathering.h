// From a request to running Pods: when they are asked for, waited for and given back.
#pragma once

#include "engine/kubernetes/state.h"

namespace muster::engine::pods {

// Reviews every reservation that is queued or gathering.
void Gather(Turn& turn);

// It has no Pods from now on, so those that it had are deleted as strays.
void GiveBack(State& state, Reservation& reservation);

// Gives its Pods back for a fault, which it tells, and backs off.
void SetBack(Turn& turn, Reservation& reservation, const std::string& fault, bool short_of_room);

}  // namespace muster::engine::pods
