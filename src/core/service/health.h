// The two cases in which a cluster is unhealthy, and the timers behind them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/overview.h"
#include "service/turn.h"

namespace muster::service {

// Set if a timer is above its limit, and this operator sees that the cause is still there.
[[nodiscard]] std::optional<std::string> WhyUnhealthy(const Situation& is,
                                                      const ClusterRecord& cluster);

// Whether no timer is above its limit. A cluster whose timer is paused up there is neither
// recovered nor unhealthy.
[[nodiscard]] bool Recovered(const Situation& is, const ClusterRecord& cluster);

[[nodiscard]] std::vector<HealthTimer> TimersOf(const Situation& is, const ClusterRecord& cluster);

// When the timers need the next status. Requires: the last reply was a status.
[[nodiscard]] std::optional<Time> NextCheckup(const Situation& is, const ClusterRecord& cluster);

// Brings the stored timers up to date, at a bounded rate.
void StoreEvidence(Turn& turn, ClusterRecord& cluster);

// Asks for the steps that a silent controller's timer needs, since no reply may come to cause them.
void WatchSilence(Turn& turn, const ClusterRecord& cluster);

}  // namespace muster::service
