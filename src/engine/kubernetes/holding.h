// A reservation whose Pods run: how it is told, lost, adopted and released.
#pragma once

#include "engine/kubernetes/state.h"

namespace muster::engine::pods {

// Every Pod has an address of its own, so one port serves all gangs.
inline constexpr int kRendezvousPort = 29500;

protocol::ReservationHeld HeldOf(const Reservation& reservation);

// Requires: all its Pods run.
void Hold(Turn& turn, Reservation& reservation);

// Tells once for each member.
void Lose(Turn& turn, Reservation& reservation, int member, std::string reason,
          bool node_gone = false, bool out_of_memory = false);

void ReviewHeld(Turn& turn, Reservation& reservation);

// Returns whether it is gone.
bool ReviewReleasing(Turn& turn, Reservation& reservation);

// Rebuilds the reservations from the Pods that are there.
protocol::Inventory Adopt(State& state, Time now);

}  // namespace muster::engine::pods
