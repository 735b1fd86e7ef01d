// The rules that hold after every step, whatever is starting, moving or stopping.
#pragma once

#include <string_view>

#include "core/state.h"

namespace muster::core {

// The rule that the slot breaks, or empty. Every step checks each slot that it touched.
std::string_view BrokenSlotRule(const State& state, const Deployment& deployment, const SlotId& id);

// The same for every slot, and that each index agrees with what it indexes.
std::string_view BrokenRule(const State& state);

}  // namespace muster::core
