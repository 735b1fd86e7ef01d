// The way out of a cluster that takes no new requests.
#pragma once

#include <cstdint>
#include <optional>

#include "service/turn.h"

namespace muster::service {

// Moves each leaving cluster on, and forgets those that have been deleted.
void AdvanceRetirements(Turn& turn);

// The requests that it still has. Absent until the gateway confirms that it gets no more.
[[nodiscard]] std::optional<std::int64_t> RequestsLeft(const Situation& is,
                                                       const ClusterRecord& cluster);

// How long a controller may take to stop all its replicas.
[[nodiscard]] Duration TimeToEmpty(const ClusterRecord& cluster);

}  // namespace muster::service
