// A copy of one cluster: what its controller has on record, and what its engine holds.
#pragma once

#include <string>
#include <vector>

#include "core/records.h"
#include "scheduler/floor.h"

namespace muster::core {
struct State;
}

namespace muster::plan {

struct Snapshot {
  ClusterId cluster;
  std::vector<protocol::ReservationHeld> held;  // Of the gangs on record.
  std::vector<protocol::Drain> drains;
  // Its bookings are those of `held`, and those that outlast any change: the room of tasks, actors
  // and placement groups. Only the last two are among its waiting requests.
  scheduler::Floor floor;
  std::vector<core::Record> records;
};

[[nodiscard]] Snapshot TakeSnapshot(core::State state, scheduler::Floor floor);

[[nodiscard]] std::string EncodeSnapshot(const Snapshot& snapshot);

// Throws Error if `text` is damaged, or from a newer Muster.
[[nodiscard]] Snapshot DecodeSnapshot(const std::string& text);

}  // namespace muster::plan
