// Whether a change to `rayClusterConfig` calls for a new cluster.
#pragma once

#include "spec/service.h"

namespace muster::spec {

// Whether a cluster that was made with `running` will do for `wanted`. As with KubeRay, it will if
// they differ only by worker groups that were added at the end, or outside their identities.
[[nodiscard]] bool Suffices(const ClusterConfig& running, const ClusterConfig& wanted);

}  // namespace muster::spec
