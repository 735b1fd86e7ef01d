// What a new controller keeps of the records and of what the engine has.
#pragma once

#include <vector>

#include "tasks/turn.h"

namespace muster::tasks {

// Throws Error if the records cannot be trusted.
void Recover(Turn& turn, std::vector<Record> records, const protocol::Inventory& inventory);

}  // namespace muster::tasks
