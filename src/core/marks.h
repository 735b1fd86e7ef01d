// Reading a slot: what it needs, and how it counts in decisions about the whole deployment.
#pragma once

#include <climits>

#include "core/state.h"

namespace muster::core {

enum class Need {
  kNothing,
  kSuccessorNow,     // A rank of it is vacant, or a holder has to go whatever the version.
  kSuccessorInTurn,  // Its holder is another version, or has refused its settings.
};

// Whether every rank of the slot below `end` is served, by its own holder or by gangs of another
// size.
bool Covered(const Deployment& deployment, const Slot& slot, int end = INT_MAX);

// Whether the slot is empty, and its successor waits for room that no earlier holder will free.
bool Stranded(const State& state, const Deployment& deployment, const Slot& slot);

// Takes no account of a successor that the slot may have already.
Need NeedOf(const State& state, const Deployment& deployment, const Slot& slot);

// Whether the slot's holder is not the wanted version, but can become it in place.
bool NeedsRetuning(const Deployment& deployment, const Slot& slot);

// Whether an update is short of room that only old replicas of other ranks could give.
bool BlockedByOldReplicas(const Deployment& deployment);

Marks MarksOf(const State& state, const Deployment& deployment, const Slot& slot);

// Brings the deployment's index up to date with one slot.
void Remark(const State& state, Deployment& deployment, Slot& slot);

}  // namespace muster::core
