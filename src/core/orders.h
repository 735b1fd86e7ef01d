// Telling runners who they are, what their settings are, and when to stop.
#pragma once

#include "core/turn.h"

namespace muster::core {

// The node that counts as the rank's, or empty.
NodeName PlacedNode(const Deployment& deployment, int rank);

// What a member is to know of its place: for a successor, the place that it will have. A gang on
// its way out keeps what it was last told.
protocol::Standing StandingOf(const Deployment& deployment, const Slot& slot, const Gang& gang,
                              int member);

// Whether the slot's successor has to wait for an earlier holder of its ranks to end.
bool AwaitsExclusiveRanks(const State& state, const Deployment& deployment, const Slot& slot);

// Sends orders to each runner of the slot that lacks the latest.
// Requires: the deployment's node ranks are renumbered.
void SendOrdersTo(Scope& scope, Slot& slot);

}  // namespace muster::core
