// Why a request waits, in words.
#pragma once

#include <string>

#include "protocol/engine.h"
#include "scheduler/demand.h"
#include "scheduler/holds.h"

namespace muster::scheduler {

struct Diagnosis {
  protocol::Relief relief = protocol::Relief::kOthers;
  // Does not tell how much is free: that changes with every booking, and each change
  // would be sent to every waiting request.
  std::string reason;
  std::string cure;

  bool operator==(const Diagnosis&) const = default;
};

// What the demand needs, how many nodes each constraint ruled out, and what would cure it. Each
// node is counted once a tier, under the constraint that is hardest to lift.
// Requires: it was not placed in `room` with the holds that are shown, which this leaves shown.
[[nodiscard]] Diagnosis Diagnose(const Demand& demand, protocol::Relief relief, bool gave_up,
                                 Room& room, Holds& holds);

}  // namespace muster::scheduler
