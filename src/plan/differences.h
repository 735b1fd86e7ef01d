// What became of each rank of a cluster.
#pragma once

#include <vector>

#include "plan/model_cluster.h"

namespace muster::plan {

// `after` is null if the cluster was deleted.
[[nodiscard]] std::vector<Change> Differences(const Snapshot& before, const ModelCluster* after);

}  // namespace muster::plan
