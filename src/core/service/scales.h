// The counts that lie over a config, as those of the external scale route do.
#pragma once

#include <vector>

#include "protocol/status.h"
#include "service/record.h"

namespace muster::service {

// Drops the counts of `after` whose deployment has another config than it had `before`.
void DropOutdatedScales(const Intent& before, Intent& after);

// Throws Refusal unless `intent` has the application, `status` has the deployment, and that can
// have this fixed count.
void RequireResizable(const Intent& intent, const protocol::ClusterStatus& status,
                      const protocol::Scale& scale);

// Takes the place of an earlier count for that deployment.
void SetScale(const protocol::Scale& scale, std::vector<protocol::Scale>& scales);

}  // namespace muster::service
