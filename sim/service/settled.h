// What must hold once the faults have stopped and the service has had time.
#pragma once

#include "servicesim/world.h"

namespace muster::service::model {

// Traffic goes to a ready cluster of the latest config, or there is a true reason why not, which
// the status gives. Nothing else exists. Throws sim::Violation.
void ExpectSettled(World& world);

}  // namespace muster::service::model
