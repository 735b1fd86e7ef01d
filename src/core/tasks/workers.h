// A worker's life after its grant: ready, idle, lending its CPU, stopped and gone.
#pragma once

#include "tasks/turn.h"

namespace muster::tasks {

// How often a lease or an actor is given another worker when one dies before it listens.
inline constexpr int kMaxFailedStarts = 3;

inline constexpr int kUnknownPid = -1;

void NoteReport(Turn& turn, Worker& worker, const protocol::RunnerReported& reported);
void NoteListening(Turn& turn, Worker& worker, int pid);
void NoteLoss(Turn& turn, Worker& worker, const protocol::ReservationLost& lost);
void NoteState(Turn& turn, Worker& worker, const protocol::WorkerState& said);

// Somebody cannot reach it. Its runner has a moment to say why, and then it is killed.
void Suspect(Turn& turn, Worker& worker);

// Takes it from its holder, and frees its room. Unless `reusable`, it ends once nobody needs it.
void MakeIdle(Turn& turn, Worker& worker, bool reusable);

// The first fate holds. Its holder hears of it once the worker is gone and its room is free.
void Stop(Turn& turn, Worker& worker, Fate fate);

// Stops it for a holder that no longer cares.
void Discard(Turn& turn, Worker& worker);

// No process of it is left. Forgets it.
void NoteGone(Turn& turn, Worker& worker);

// Applies deadlines, drains and lending.
void ReviewWorker(Turn& turn, Worker& worker);

[[nodiscard]] protocol::WorkerAddress AddressOf(const WorkerRecord& worker);

}  // namespace muster::tasks
