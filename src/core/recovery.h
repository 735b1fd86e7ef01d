// A new controller's first step: load the records, match them with what exists, and reconcile.
#pragma once

#include <vector>

#include "core/turn.h"

namespace muster::core {

// Waits for no runner: a gang is taken to be as recorded until its runner says otherwise.
// Throws Error, having decided nothing, if the records contradict each other.
void Recover(Turn& turn, std::vector<Record> records, const protocol::Inventory& inventory);

}  // namespace muster::core
