// What the service as a whole waits for: its controllers, upgrades, failovers and its store.
#pragma once

#include <string>
#include <vector>

#include "service/overview.h"
#include "service/turn.h"

namespace muster::service {

// The subject of every concern about a controller.
inline constexpr const char* kTheController = "the controller";

[[nodiscard]] protocol::Concern ExplainSilentController(const ClusterId& cluster);

// Worst first. Those within a cluster come from its controller.
[[nodiscard]] std::vector<protocol::Concern> ConcernsOf(const Situation& is,
                                                        const Overview& overview);

// The worst that its controller last told of its applications, as sentences. May be empty.
[[nodiscard]] std::string ObstacleIn(const Situation& is, const ClusterRecord& cluster);

}  // namespace muster::service
