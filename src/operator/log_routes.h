// The control API's routes for logs and events.
#pragma once

#include <vector>

#include "operator/api_types.h"
#include "operator/router.h"
#include "protocol/layout.h"

namespace muster::service {

// Whether the filters of a request for the list of logs let it pass.
bool IsAskedFor(const api::LogInfo& log, const Call& call);

std::vector<Route> LogRoutes(const protocol::Layout& layout);

}  // namespace muster::service
