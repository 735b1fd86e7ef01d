// Moving to a cluster of another config, at once or in steps, and moving back.
#pragma once

#include "service/turn.h"

namespace muster::service {

// Whether the intent calls for another cluster than the active one. Requires: there is one.
[[nodiscard]] bool UpgradeWanted(const Situation& is);

// Whether the pending cluster of an upgrade is still the one to move to.
[[nodiscard]] bool StillWanted(const Situation& is, const ClusterRecord& pending);

// Requires: no cluster is pending.
void BeginUpgrade(Turn& turn);

// Turns back to the cluster on standby, and returns true, if the one that replaced it has failed.
// Requires: no cluster is pending.
bool UndoFailedUpgrade(Turn& turn);

// Takes the next step of the pending upgrade, forward or back.
void AdvanceUpgrade(Turn& turn);

}  // namespace muster::service
