// The configs that were in force, and when two configs count as the same.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "service/record.h"

namespace muster::service {

// Leaves out when it was submitted, and from which lines of which file.
[[nodiscard]] spec::Submission Essence(spec::Submission app);

// Whether going from one to the other changes nothing, and restarts nothing.
[[nodiscard]] bool Repeats(const Intent& left, const Intent& right);

// Adds the intent to the history. One that runs the same as the last one there takes its place.
void Remember(ServiceRecord& record, std::string cause, Time now);

// What a rollback to `revision`, or else to the config before the present, returns to. Throws
// Refusal if the history lacks it. The service options stay the present ones: an earlier strategy
// may need room that is not there, and an earlier `suspend` would take everything down.
[[nodiscard]] Revision Recall(const ServiceRecord& record, std::optional<std::int64_t> revision);

}  // namespace muster::service
