// Closing the difference between what a deployment is and what it should be.
#pragma once

#include "core/turn.h"

namespace muster::core {

// Advances the pending slots and the rollout until nothing more follows, then tells the runners and
// gateways. The work grows with the slots concerned, not with the deployment.
void Reconcile(Scope& scope);

}  // namespace muster::core
