// Gathers the concerns of the service and of its clusters, and picks those about one thing.
#pragma once

#include <string>

#include "operator/explain_types.h"
#include "operator/service_status.h"

namespace muster::service {

// `name` is that of an application, deployment, APP/DEPLOYMENT, node, cluster or replica, or empty
// for everything. Throws Refusal if nothing has that name.
[[nodiscard]] api::Explanation ExplanationOf(const ServiceStatus& status, const std::string& name);

}  // namespace muster::service
