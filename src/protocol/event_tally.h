// Keeps an EventTally.
#pragma once

#include <string_view>

#include "protocol/status.h"

namespace muster::protocol {

// An event that tells of a replica killed for memory counts as this kind too.
inline constexpr std::string_view kOutOfMemoryKind = "out_of_memory";

void CountEvent(EventTally& tally, const Event& event);

// Drops the counts of applications and deployments that `status` does not have.
void KeepOnlyPresent(EventTally& tally, const ClusterStatus& status);

}  // namespace muster::protocol
