// How many replicas a deployment should have. Every count here is in whole gangs.
#pragma once

#include <optional>

#include "spec/model.h"

namespace muster::core {

// All that bears on the count besides the deployment's own config.
struct Sizing {
  std::optional<double> capacity;  // `target_capacity`.
  bool capacity_rose = false;      // By its latest change.
  std::optional<int> scale;        // From the external scale route.
  int floor = 0;                   // What the autoscaler must keep, for traffic that is to come.
  std::optional<int> autoscaled;   // The autoscaler's choice. Absent means the initial count.

  bool operator==(const Sizing&) const = default;
};
MUSTER_FIELDS(Sizing, capacity, capacity_rose, scale, floor, autoscaled)

[[nodiscard]] int ReplicasOf(const spec::Deployment& version, const Sizing& sizing);

// The lowest count that the autoscaler may choose. Requires: the version autoscales.
[[nodiscard]] int FewestReplicasOf(const spec::Deployment& version, const Sizing& sizing);

// Under a new capacity. One that rises brings an autoscaled count up to its initial share.
[[nodiscard]] Sizing WithCapacity(Sizing sizing, const spec::Deployment& version,
                                  std::optional<double> capacity);

// Under a new floor. One that is taken away leaves the count to the autoscaler, as it stands.
[[nodiscard]] Sizing WithFloor(Sizing sizing, const spec::Deployment& version, int floor);

// Under a new config. A loaded deployment keeps its size, unless `initial_replicas` has changed.
[[nodiscard]] Sizing CarriedOver(Sizing sizing, const spec::Deployment& before,
                                 const spec::Deployment& after);

// After a halt: the last good version is at least as large as it was before the release.
[[nodiscard]] Sizing Restored(Sizing sizing, const Sizing& before);

}  // namespace muster::core
