// Telling runners who they are, what their settings are, and when to stop.
#pragma once

#include "core/turn.h"

namespace muster::core {

// The gang whose nodes count as the slot's, or null. A holder's count until it is replaced, so
// serving replicas agree with each other, and a successor that never serves disturbs none of them.
const Gang* PlacedGang(const Deployment& deployment, int index);

// What a member is to know of its place: for a successor, the place that it will have. A gang on
// its way out keeps what it was last told.
protocol::Standing StandingOf(const Deployment& deployment, int index, const Gang& gang,
                              int member);

// Whether the slot's successor has to wait for an earlier holder of its ranks to end.
bool AwaitsExclusiveRanks(const State& state, const Slot& slot);

// Sends orders to each runner of the slot that lacks the latest.
// Requires: the deployment's node ranks are renumbered.
void SendOrdersTo(Scope& scope, int index);

}  // namespace muster::core
