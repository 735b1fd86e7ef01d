// Between the operator and a controller. A controller handles messages in order, so a status
// reflects all that was sent before its request.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/status.h"
#include "protocol/wire.h"

namespace muster::protocol {

// The cluster's scope already exists in the store.
struct ControllerBootstrap {
  std::string state_dir;
  ClusterId cluster;
};
MUSTER_FIELDS(ControllerBootstrap, state_dir, cluster)

// A count that came by the external scale route. It stands in for the deployment's `num_replicas`,
// is rounded up to whole gangs, and is not scaled by the capacity.
struct Scale {
  std::string app;
  std::string deployment;
  int replicas = 0;

  bool operator==(const Scale&) const = default;
};
MUSTER_FIELDS(Scale, app, deployment, replicas)

// All that the cluster should run; it deletes the rest. Sent on each connection and change.
struct Target {
  static constexpr std::string_view kType = "target";
  std::int64_t revision = 0;
  std::vector<spec::Submission> apps;
  // Stop every replica gracefully, but forget nothing. It lasts until the next target or
  // controller.
  bool suspended = false;
  std::optional<double> capacity;  // Ray's `target_capacity`, 0 to 100. Absent is 100.
  std::vector<Scale> scales;
  // Autoscaled deployments have at least these counts, within their maximum: the load that another
  // cluster carries is about to come here.
  std::vector<Scale> floors;
};
MUSTER_FIELDS(Target, revision, apps, suspended, capacity, scales, floors)

// The operator changed the nodes in the ledger. Also sent on each connection.
struct NodesChanged {
  static constexpr std::string_view kType = "nodes_changed";
};
MUSTER_FIELDS(NodesChanged)

struct StatusRequest {
  static constexpr std::string_view kType = "status_request";
  std::int64_t id = 0;
};
MUSTER_FIELDS(StatusRequest, id)

// Asks for a copy of the cluster's state, to plan on. It changes nothing.
struct SnapshotRequest {
  static constexpr std::string_view kType = "snapshot_request";
  std::int64_t id = 0;
};
MUSTER_FIELDS(SnapshotRequest, id)

using ToController = std::variant<Target, NodesChanged, SnapshotRequest, StatusRequest>;

struct StatusReply {
  static constexpr std::string_view kType = "status_reply";
  std::int64_t id = 0;
  std::optional<ClusterStatus> status;
  std::string error;  // Without a status: why the controller cannot work, such as a full disk.
};
MUSTER_FIELDS(StatusReply, id, status, error)

// The status may have changed. Sent once, then not again until after the next StatusRequest.
struct StatusChanged {
  static constexpr std::string_view kType = "status_changed";
};
MUSTER_FIELDS(StatusChanged)

// From a controller in a Pod, which keeps no file of them: each as it happens, and the latest ones
// again on each new connection.
struct EventsNoted {
  static constexpr std::string_view kType = "events";
  std::vector<Event> events;
};
MUSTER_FIELDS(EventsNoted, events)

struct SnapshotReply {
  static constexpr std::string_view kType = "snapshot_reply";
  std::int64_t id = 0;
  std::string snapshot;  // An encoded plan::Snapshot, left as text so that no loop has to read it.
  std::string error;     // Without a snapshot: why there is none.
};
MUSTER_FIELDS(SnapshotReply, id, snapshot, error)

using FromController = std::variant<StatusReply, StatusChanged, SnapshotReply, EventsNoted>;

}  // namespace muster::protocol
