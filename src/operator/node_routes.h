// The control API's routes for nodes. Each answers with the nodes as they then are.
#pragma once

#include <vector>

#include "engine/local/machine.h"
#include "operator/editor.h"
#include "operator/router.h"

namespace muster::service {

std::vector<Route> NodeRoutes(net::Loop& loop, engine::Machine& machine, Editor& editor);

}  // namespace muster::service
