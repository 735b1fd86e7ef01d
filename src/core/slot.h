// The life of one slot: every decision that needs no view of the others.
#pragma once

#include "core/turn.h"

namespace muster::core {

// Takes the slot as far as it can go now. Safe to repeat.
void AdvanceSlot(Scope& scope, Slot& slot);

// Requires: the slot has no successor, and a version is wanted.
void StartSuccessor(Scope& scope, Slot& slot);

// Retires the holders of the slot's ranks, whatever their size, so that its successor gets room.
void Evict(Scope& scope, Slot& slot);

// Gives the slot's holder the wanted tuning.
void Retune(Scope& scope, Slot& slot);

// Whether `successor` may not run while `other` does.
bool Excludes(const Gang& successor, const Gang& other);

}  // namespace muster::core
