// What `muster explain` and `muster tasks` print.
#pragma once

#include <string>

#include "cli/terminal.h"
#include "operator/explain_types.h"

namespace muster::cli {

// `name` is what was asked about, or empty.
std::string ExplanationText(const service::api::Explanation& explanation, const std::string& name,
                            const Style& style);

std::string TasksText(const service::api::Tasks& tasks);

}  // namespace muster::cli
