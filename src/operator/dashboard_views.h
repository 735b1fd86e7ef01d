// The status in two parts: a small one that the page polls, and the replicas, which it fetches only
// when it shows them and they have changed.
#pragma once

#include "operator/dashboard_types.h"
#include "operator/service_status.h"

namespace muster::service {

page::Summary SummaryOf(const ServiceStatus& status, Time now);
page::Roster RosterOf(const ServiceStatus& status);

}  // namespace muster::service
