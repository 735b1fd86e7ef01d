// The process that runs an application's autoscaling policies, so that the controller runs no user
// code. It is in no record: a new controller drops it as a stray, and starts another.
#pragma once

#include "core/turn.h"

namespace muster::core {

// Starts, asks, replaces or ends it, as is due.
void TendDecider(Turn& turn, App& app);

void HandleDeciderEvent(Turn& turn, App& app, const protocol::EngineEvent& event);

}  // namespace muster::core
