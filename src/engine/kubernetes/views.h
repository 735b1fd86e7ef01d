// What the engine needs to know of Pods and Nodes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/ids.h"
#include "spec/model.h"

namespace muster::engine::pods {

// Raised only by a change that an older Muster would misread. Adding a field is not one.
inline constexpr int kPartFormat = 1;

inline constexpr const char* kPartAnnotation = "muster.dev/part";

// One Pod's part in a reservation. The Pod carries it, so the Pods are the engine's only records.
struct Part {
  int format = kPartFormat;
  Epoch epoch = 0;
  Term term = 0;  // With `attempt`, tells the Pods of one try at placing from those of another.
  int attempt = 0;
  int index = 0;  // Among the `count` Pods of that try.
  int count = 1;
  int member = 0;
  bool seat = true;  // Its runner is the member's. Otherwise it only holds room.
  std::vector<int> bundles;
  std::string group;
  std::string worker_group;
  spec::Resources resources;  // Under Ray's names.
  int port = 0;               // The guard's is the next.
  bool rendezvous = false;
  bool moves = false;
  Duration rank_lease{};  // Its runner's, whatever the config has said since.

  bool operator==(const Part&) const = default;
};
MUSTER_FIELDS(Part, format, epoch, term, attempt, index, count, member, seat, bundles, group,
              worker_group, resources, port, rendezvous, moves, rank_lease)

struct Pod {
  std::string name;
  std::string uid;
  std::optional<Part> part;  // Absent if Muster did not make it.
  NodeName node;             // Empty until it is bound.
  std::string ip;
  bool running = false;        // Its runner, that is.
  std::string unschedulable;   // The scheduler's words, or empty.
  std::string hindrance;       // Why a bound Pod does not start, such as a failed pull. Or empty.
  std::string ending;          // If it is over or being deleted: "its Pod was evicted".
  bool out_of_memory = false;  // Its runner's container was killed for that, or it was evicted.
  bool deleting = false;
  bool exited = false;  // The kubelet has seen its runner end.

  bool operator==(const Pod&) const = default;
};

struct Node {
  NodeName name;
  spec::Labels labels;
  spec::Resources allocatable;  // Under Kubernetes' names.
  bool ready = false;
  bool draining = false;  // Cordoned, or marked for removal by an autoscaler.

  bool operator==(const Node&) const = default;
};

// Throws Error if a newer Muster made it.
Pod ReadPod(const nlohmann::json& object);

Node ReadNode(const nlohmann::json& object);

}  // namespace muster::engine::pods
