// The control API's routes for logs and events.
#pragma once

#include <vector>

#include "operator/router.h"
#include "protocol/layout.h"

namespace muster::service {

std::vector<Route> LogRoutes(const protocol::Layout& layout);

}  // namespace muster::service
