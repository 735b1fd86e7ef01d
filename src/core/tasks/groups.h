// Placement groups: room that is booked with the engine, all or none, with no process in it yet.
#pragma once

#include "tasks/turn.h"

namespace muster::tasks {

void CreateGroup(Turn& turn, Driver& driver, const protocol::CreateGroup& create);
void FindGroup(Turn& turn, const Driver& driver, const protocol::FindGroup& find);
void WatchGroup(Turn& turn, const Driver& driver, const GroupId& id);

// Kills what runs inside it. Its room is freed once that is gone.
void RemoveGroup(Turn& turn, Group& group);

// Enters it in the state and its indexes.
Group& AddGroup(Turn& turn, GroupRecord record);

// Events of the reservations that `group_epochs` names.
void NoteGroupHeld(Turn& turn, Group& group, const protocol::ReservationHeld& held);
void NoteGroupLoss(Turn& turn, Group& group, const protocol::ReservationLost& lost);

// Asks for the bundles that have no node, seats what waits inside, and tells its watchers. Forgets
// a removed group that is empty.
void ReviewGroup(Turn& turn, Group& group);

[[nodiscard]] protocol::GroupChanged ViewOf(const Group& group);

}  // namespace muster::tasks
