// Reading a slot: what it needs, and how it counts in decisions about the whole deployment.
#pragma once

#include "core/state.h"

namespace muster::core {

enum class Need {
  kNothing,
  kSuccessorNow,     // It is vacant, or its holder has to go whatever the version.
  kSuccessorInTurn,  // Its holder is another version, or has refused its settings.
};

// Takes no account of a successor that the slot may have already.
Need NeedOf(const State& state, const Deployment& deployment, int index);

// Whether the slot's holder is not the wanted version, but can become it in place.
bool NeedsRetuning(const Deployment& deployment, int index);

Marks MarksOf(const State& state, const Deployment& deployment, int index);

// Brings the deployment's index up to date with one slot.
void Remark(const State& state, Deployment& deployment, int index);

}  // namespace muster::core
