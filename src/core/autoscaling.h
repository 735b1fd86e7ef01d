// Following the load: when a deployment wakes, grows, shrinks and goes to zero.
#pragma once

#include <optional>

#include "core/turn.h"

namespace muster::core {

// Null unless the version that the deployment wants autoscales.
const spec::Autoscaling* AutoscalingOf(const Deployment& deployment);

// Queued and running requests over the look-back period. Absent unless it autoscales.
std::optional<double> LoadOf(const Deployment& deployment, Time now);

void NoteLoad(Scope& scope, const GatewayLoad& load);

// Changes the count if that is due, and sets the alarm for when it next may be.
// Requires: the deployment is reconciled, as it is again afterwards.
void Autoscale(Scope& scope);

// Has Autoscale look again soon, since the deployment has changed.
void WatchLoad(Scope& scope);

// Whether it has no replica, and a request would not wake one.
bool HeldAtZero(const Deployment& deployment);

}  // namespace muster::core
