// Why a request waits, and what would end the wait.
#pragma once

#include <string>
#include <vector>

#include "protocol/engine.h"
#include "scheduler/placement.h"

namespace muster::scheduler {

struct Diagnosis {
  protocol::Relief relief = protocol::Relief::kOthers;
  // Tells how much exists, not how much is free: that changes with every booking, and each change
  // would be sent to every waiting request.
  std::string reason;

  bool operator==(const Diagnosis&) const = default;
};

// `replaced` is what the reservations that will make way hold. Leaves `room` as it found it.
// Requires: Place gave `blocked` for this demand and room.
[[nodiscard]] Diagnosis Diagnose(const Demand& demand, const Blocked& blocked,
                                 const std::vector<Share>& replaced, Room& room);

}  // namespace muster::scheduler
