// Workers that are lent to a driver, which sends them tasks directly.
#pragma once

#include "tasks/turn.h"

namespace muster::tasks {

void CheckTask(Turn& turn, const Driver& driver, const protocol::CheckTask& question);
void AskLease(Turn& turn, Driver& driver, const protocol::AskLease& ask);
void ReleaseLease(Turn& turn, Driver& driver, const protocol::ReleaseLease& release);
void NoteBrokenLease(Turn& turn, const Driver& driver, LeaseId id);

// Sends its present state, if there is anything to say.
void TellOfLease(Turn& turn, const Holder& holder);

// Requires: the lease has neither a claim nor a worker.
void EndLease(Turn& turn, const Holder& holder, const Fate& fate, const NodeName& avoid);

void NoteLeaseLostWorker(Turn& turn, const WorkerRecord& worker, const NodeName& avoid);

}  // namespace muster::tasks
