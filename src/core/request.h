// What a slot's successor asks of the engine.
#pragma once

#include "core/turn.h"

namespace muster::core {

// Requires: the slot has a successor.
protocol::ReservationRequest RequestFor(const Scope& scope, const Slot& slot);

}  // namespace muster::core
