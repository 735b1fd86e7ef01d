// A plan in its public shape.
#pragma once

#include "operator/plan_types.h"
#include "plan/plan.h"

namespace muster::service {

api::Plan ViewOf(const plan::Plan& plan);

}  // namespace muster::service
