// Makes the body of GET /traffic.
#pragma once

#include <set>
#include <string>

#include "metrics/traffic_history.h"

namespace muster::service {

// An api::Traffic.
std::string TrafficJson(const metrics::TrafficHistory& history,
                        const std::set<metrics::DeploymentKey>& deployments);

}  // namespace muster::service
