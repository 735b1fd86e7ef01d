// What a replica passes on to the workers that run its tasks.
#pragma once

#include <string>

#include "spec/model.h"

namespace muster::runner {

// The value of MUSTER_CODE: the JSON of a JobSpec's `code`. Empty if it is too long for a variable.
[[nodiscard]] std::string CodeForWorkers(const spec::Launch& launch);

}  // namespace muster::runner
