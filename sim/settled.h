// What must be true once the faults have stopped and the service has gone quiet.
#pragma once

#include "sim/world.h"

namespace muster::sim {

// Each application runs as configured, or has failed or waits for a reason that is true.
void ExpectSettled(World& world);

// With every application deleted: no process, booking, route or record of them is left.
void ExpectNothingLeft(const World& world);

}  // namespace muster::sim
