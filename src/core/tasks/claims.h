// From the wish for a worker to the engine's grant. Leases and actors share this path.
#pragma once

#include "tasks/turn.h"

namespace muster::tasks {

// Returns the claim's epoch. It is put to the engine before the step ends.
Epoch MakeClaim(Turn& turn, Claim claim);

// Withdraws it, and tells nobody.
Claim DropClaim(Turn& turn, Epoch epoch);

// Starts over under a new epoch, since the engine has used up or may have used up the old one.
void RenewClaim(Turn& turn, Epoch epoch);

// Withdraws it, and ends its lease or its actor.
void FailClaim(Turn& turn, Epoch epoch, const Fate& fate);

// Brings the engine's request up to date with the nodes.
void ReviewClaim(Turn& turn, Claim& claim);

void NoteWait(Turn& turn, Claim& claim, const protocol::Wait& wait, bool short_of_room = true);
void NoteGrant(Turn& turn, const protocol::ReservationHeld& held);

// Tells the holder of a claim or a worker how things stand.
void Inform(Turn& turn, const Holder& holder);

[[nodiscard]] protocol::Wait WaitOf(const protocol::ReservationWaiting& waiting);

}  // namespace muster::tasks
