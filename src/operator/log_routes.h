// The control API's routes for logs and events, on one machine.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "operator/job_queue.h"
#include "operator/router.h"
#include "protocol/layout.h"

namespace muster::service {

// Responds with the JSON that `read` returns, off the loop's thread. If that throws an Error other
// than a Refusal, the caller is told to try again.
void RespondLater(JobQueue& reads, const Call& call, std::function<std::string()> read);

std::vector<Route> LogRoutes(net::Loop& loop, const protocol::Layout& layout);

}  // namespace muster::service
