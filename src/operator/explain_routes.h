// GET /explain and GET /tasks.
#pragma once

#include "operator/router.h"
#include "operator/supervisor.h"

namespace muster::service {

Route ExplainRoute(Supervisor& supervisor);
Route TasksRoute(Supervisor& supervisor);

}  // namespace muster::service
