// The counts that came by the external scale route.
#pragma once

#include "service/record.h"

namespace muster::service {

// Drops the counts of `after` whose deployment has another config than it had `before`.
void DropOutdatedScales(const Intent& before, Intent& after);

}  // namespace muster::service
