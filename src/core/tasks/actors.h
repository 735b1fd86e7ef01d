// Actors: their names, their restarts and their end.
#pragma once

#include "tasks/turn.h"

namespace muster::tasks {

[[nodiscard]] protocol::ActorChanged ViewOf(const State& state, const Actor& actor);

// For people: its class, and its name if it has one.
[[nodiscard]] std::string NameOf(const ActorRecord& record);

void CreateActor(Turn& turn, Driver& driver, const protocol::CreateActor& create);
void StartActor(Turn& turn, const Driver& driver, const protocol::StartActor& start);
void FindActor(Turn& turn, const Driver& driver, const protocol::FindActor& find);
void WatchActor(Turn& turn, const Driver& driver, const ActorId& id);
void KillActor(Turn& turn, const protocol::KillActor& kill);

// Enters it in the state and its indexes.
Actor& AddActor(Turn& turn, ActorRecord record);

// For good. Does nothing to a dead one.
void EndActor(Turn& turn, Actor& actor, const Fate& fate);

void NoteActorLostWorker(Turn& turn, const WorkerRecord& worker, const NodeName& avoid);

// Ends it if its creator was needed and is gone, claims a worker if it lacks one, and tells its
// watchers. May forget a dead actor, this one or another.
void ReviewActor(Turn& turn, Actor& actor);

}  // namespace muster::tasks
