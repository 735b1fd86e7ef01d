// Work inside a placement group. The group has booked the room, so it is shared out here, and the
// engine is asked only for a runner on the bundle's node.
#pragma once

#include <optional>
#include <string>

#include "tasks/turn.h"

namespace muster::tasks {

// Why no bundle of its group could ever hold `needs`, if it names a known group and none could.
[[nodiscard]] std::optional<std::string> Misfit(const State& state, const Needs& needs);

// Why a claim cannot even wait in its group, if it cannot.
[[nodiscard]] std::optional<Fate> FaultInside(const State& state, const Needs& needs);

[[nodiscard]] Fate GroupRemoved();

// Gives a berth to each claim that fits, oldest first, and tells the others why they wait.
void SeatClaims(Turn& turn, const Group& group);

// The request lacks only its epoch and its pool. Requires: the berth's bundle has a node.
[[nodiscard]] protocol::ReservationRequest RequestAt(const State& state, const Berth& berth);

// Frees whatever that claim or worker had of the group.
void LeaveGroup(Turn& turn, const GroupId& id, Epoch epoch);

}  // namespace muster::tasks
