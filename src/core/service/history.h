// The configs that were in force, and when two configs count as the same.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "service/record.h"

namespace muster::service {

// Leaves out when it was submitted, and from which lines of which file.
[[nodiscard]] spec::Submission Essence(spec::Submission app);

// Adds the intent to the history and returns true, unless it is the same as the last one there.
bool Remember(ServiceRecord& record, std::string cause, Time now);

// What a rollback to `revision`, or else to the config before the present, returns to. Throws
// Refusal if the history lacks it.
[[nodiscard]] Revision Recall(const ServiceRecord& record, std::optional<std::int64_t> revision);

}  // namespace muster::service
