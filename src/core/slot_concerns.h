// Explains what the gangs of a slot are waiting for.
#pragma once

#include "core/concern_list.h"
#include "core/state.h"

namespace muster::core {

void ExplainSlot(const State& state, const Deployment& deployment, const Slot& slot, Time now,
                 ConcernList& list);

// These two serve an import too. `report` is that of a process in Phase::kStarting.
[[nodiscard]] protocol::Concern ExplainWait(const protocol::ReservationWaiting& waiting);
[[nodiscard]] protocol::Concern ExplainStart(const protocol::Report& report, Duration timeout,
                                             Time now);

}  // namespace muster::core
