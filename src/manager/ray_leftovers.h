// The parts of a RayService that only Ray's own processes have a use for.
#pragma once

#include "spec/value.h"

namespace muster::manager {

// Removes them, with a warning for each. What a cluster wrote into the object goes without one.
void DropRayLeftovers(spec::Value& service, spec::Findings& findings);

}  // namespace muster::manager
