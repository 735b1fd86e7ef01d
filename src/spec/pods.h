// What a MusterService says of its Pods.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/model.h"

namespace muster::spec {

// A group of `rayClusterConfig`. Muster starts none of its Pods as they are, but makes each
// replica's Pod from the template.
struct WorkerGroup {
  std::string name;
  JsonText pod_template = "{}";  // Its first container becomes the replica's.
  // What one of its Pods would offer to Ray, under Ray's names: the first container's limits, or
  // else its requests, overridden by `rayStartParams` and the group's `resources`.
  Resources resources;
  Labels labels;  // What Ray would give its nodes.
  // Its replicas together take at most what this many of its Pods would offer. Absent is no cap.
  std::optional<int> max_pods;
  bool runs_work = true;  // False for a head with `num-cpus: "0"`.

  bool operator==(const WorkerGroup&) const = default;
};
MUSTER_FIELDS(WorkerGroup, name, pod_template, resources, labels, max_pods, runs_work)

// An extended resource that stands for a part of a GPU, such as a time slice.
struct SharedGpu {
  std::string resource;
  int shares_per_gpu = 1;

  bool operator==(const SharedGpu&) const = default;
};
MUSTER_FIELDS(SharedGpu, resource, shares_per_gpu)

struct PodConfig {
  std::vector<WorkerGroup> groups;  // The workers in order, and then the head.
  // Extended resources, by Ray's names. "GPU" is nvidia.com/gpu unless it is listed.
  std::map<std::string, std::string> resource_names;
  std::optional<SharedGpu> shared_gpu;
  std::string node_cache;  // A folder of each node, for weights and environments. May be empty.
  // A successor that is unschedulable for this long has no spare room.
  Duration no_room_after = std::chrono::seconds(120);
  // A gang that is placed only in part for this long gives its Pods back.
  Duration gang_timeout = std::chrono::seconds(60);
  // For how long a replica with `exclusive_ranks` runs without word from its controller.
  Duration rank_lease = std::chrono::seconds(60);

  bool operator==(const PodConfig&) const = default;
};
MUSTER_FIELDS(PodConfig, groups, resource_names, shared_gpu, node_cache, no_room_after,
              gang_timeout, rank_lease)

// The gateways, and the Services before them.
struct FrontDoor {
  int gateways = 2;
  // A stopping gateway takes requests until none has come for this long.
  Duration drain_window = std::chrono::seconds(10);
  std::string tls_secret;            // A Secret of type kubernetes.io/tls. May be empty.
  JsonText gateway_template = "{}";  // Laid over the gateways' Pod template.
  JsonText serve_service = "{}";     // RayService's `serveService`.
  JsonText head_service = "{}";      // The head group's `headService`.

  bool operator==(const FrontDoor&) const = default;
};
MUSTER_FIELDS(FrontDoor, gateways, drain_window, tls_secret, gateway_template, serve_service,
              head_service)

}  // namespace muster::spec
