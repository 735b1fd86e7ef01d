// Says in words where a service stands. All of it is derived; none of it is stored.
#pragma once

#include <string>
#include <vector>

#include "service/overview.h"
#include "service/turn.h"

namespace muster::service {

[[nodiscard]] Overview OverviewOf(const Situation& is);

[[nodiscard]] std::vector<Condition> ConditionsOf(const Situation& is);

// What keeps an active or pending cluster from being ready, or empty.
[[nodiscard]] std::string WhyNotReady(const Situation& is, const ClusterRecord& cluster);

}  // namespace muster::service
