#include "core/sizing.h"

#include <algorithm>
#include <cmath>

namespace muster::core {
namespace {

constexpr double kFullCapacity = 100;

int InWholeGangs(int replicas, const spec::Deployment& version) {
  const int size = version.launch.GangSize();
  return (replicas + size - 1) / size * size;
}

// Ray's rule: rounded half up, and zero only if the count or the capacity is.
int ShareOf(int replicas, const spec::Deployment& version, const Sizing& sizing) {
  const double share = replicas * sizing.capacity.value_or(kFullCapacity) / kFullCapacity;
  return InWholeGangs(share > 0 ? std::max(1, static_cast<int>(std::lround(share))) : 0, version);
}

int InitialShare(const spec::Deployment& version, const Sizing& sizing) {
  const spec::Autoscaling& config = *version.policy.autoscaling;
  return ShareOf(config.initial_replicas.value_or(config.min_replicas), version, sizing);
}

std::optional<int> InitialReplicas(const spec::Deployment& version) {
  return version.policy.autoscaling ? version.policy.autoscaling->initial_replicas : std::nullopt;
}

}  // namespace

int ReplicasOf(const spec::Deployment& version, const Sizing& sizing) {
  const std::optional<spec::Autoscaling>& config = version.policy.autoscaling;
  if (!config) {
    return sizing.scale ? InWholeGangs(*sizing.scale, version)
                        : ShareOf(version.policy.num_replicas, version, sizing);
  }
  const int chosen =
      InWholeGangs(sizing.autoscaled.value_or(InitialShare(version, sizing)), version);
  return std::clamp(chosen, FewestReplicasOf(version, sizing),
                    ShareOf(config->max_replicas, version, sizing));
}

int FewestReplicasOf(const spec::Deployment& version, const Sizing& sizing) {
  const spec::Autoscaling& config = *version.policy.autoscaling;
  // While capacity is being moved here, the traffic that will need it has yet to follow.
  const bool ramping =
      sizing.capacity_rose && sizing.capacity.value_or(kFullCapacity) < kFullCapacity;
  return std::clamp(
      InWholeGangs(sizing.floor, version),
      ramping ? InitialShare(version, sizing) : ShareOf(config.min_replicas, version, sizing),
      ShareOf(config.max_replicas, version, sizing));
}

Sizing WithFloor(Sizing sizing, const spec::Deployment& version, int floor) {
  if (floor == sizing.floor || !version.policy.autoscaling) return sizing;
  sizing.autoscaled = ReplicasOf(version, sizing);
  sizing.floor = floor;
  return sizing;
}

Sizing WithCapacity(Sizing sizing, const spec::Deployment& version,
                    std::optional<double> capacity) {
  if (capacity == sizing.capacity) return sizing;
  const int before = ReplicasOf(version, sizing);
  sizing.capacity_rose = capacity.value_or(kFullCapacity) > sizing.capacity.value_or(kFullCapacity);
  sizing.capacity = capacity;
  if (version.policy.autoscaling) {
    sizing.autoscaled = std::max(before, sizing.capacity_rose ? InitialShare(version, sizing) : 0);
  }
  return sizing;
}

Sizing CarriedOver(Sizing sizing, const spec::Deployment& before, const spec::Deployment& after) {
  const bool restarts = InitialReplicas(after) && InitialReplicas(after) != InitialReplicas(before);
  sizing.autoscaled = restarts ? std::nullopt : std::optional(ReplicasOf(before, sizing));
  return sizing;
}

Sizing Restored(Sizing sizing, const Sizing& before) {
  if (!sizing.scale) sizing.scale = before.scale;
  sizing.autoscaled = std::max(sizing.autoscaled, before.autoscaled);
  return sizing;
}

}  // namespace muster::core
