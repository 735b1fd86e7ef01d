// What the broker takes for granted of its records.
#pragma once

#include <vector>

#include "tasks/records.h"

namespace muster::tasks {

// Throws Error, naming the record and its fault.
void CheckRecords(const std::vector<Record>& records);

}  // namespace muster::tasks
