// Replacing an unhealthy cluster by a fresh one of the same config, without a storm of attempts.
#pragma once

#include "service/turn.h"

namespace muster::service {

// Makes a replacement if the active cluster is unhealthy and an attempt is due.
// Requires: no cluster is pending.
void ConsiderFailover(Turn& turn);

// Promotes or drops the pending replacement when its time has come.
void AdvanceFailover(Turn& turn);

[[nodiscard]] bool AttemptsSpent(const Situation& is);
[[nodiscard]] Time NextAttemptAt(const Situation& is);

}  // namespace muster::service
