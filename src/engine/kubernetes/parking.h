// Idle workers. A Pod keeps its room while it is parked, so it goes when others need that.
#pragma once

#include "engine/kubernetes/state.h"

namespace muster::engine::pods {

// Answers `request` with a parked worker of its pool that is where `plan` allows, if there is one.
bool GrantParked(Turn& turn, const protocol::ReservationRequest& request, const Plan& plan);

// Loses all the parked workers that could have been granted again.
void EvictParked(Turn& turn);

}  // namespace muster::engine::pods
