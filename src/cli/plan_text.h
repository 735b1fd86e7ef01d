// A plan for a terminal.
#pragma once

#include <string>

#include "operator/plan_types.h"

namespace muster::cli {

// Without its warnings.
std::string PlanText(const service::api::Plan& plan);

}  // namespace muster::cli
