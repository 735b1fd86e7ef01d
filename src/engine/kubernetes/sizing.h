// Ray's resources as a Pod's, and which worker groups can supply them.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "spec/pods.h"

namespace muster::engine::pods {

// What no Pod can stand for, and what would cure it.
struct Refusal {
  std::string reason;
  std::string cure;
};

// Kubernetes' name for one of Ray's resources. Empty if it has none.
std::string KubernetesNameOf(const std::string& resource, const spec::PodConfig& config);

// Those of a node's resources that a replica can ask for.
spec::Resources UnderRayNames(const spec::Resources& allocatable, const spec::PodConfig& config);

// What a Pod of `group` requests, under Kubernetes' names, for a replica that holds `resources`.
std::variant<spec::Resources, Refusal> RequestsFor(const spec::Resources& resources,
                                                   const spec::WorkerGroup& group,
                                                   const spec::PodConfig& config);

// The groups that come closest to offering `resources`, the best first. Requires: they are one
// config's.
std::vector<const spec::WorkerGroup*> ClosestGroups(const spec::Resources& resources,
                                                    std::vector<const spec::WorkerGroup*> groups);

// What a group's replicas take together.
struct Usage {
  spec::Resources resources;
  int pods = 0;

  void Add(const spec::Resources& of_one_pod);
  void Remove(const spec::Resources& of_one_pod);
};

// A group whose template states no CPUs is also capped by the number of Pods.
bool WithinCap(const Usage& usage, const spec::WorkerGroup& group);

}  // namespace muster::engine::pods
