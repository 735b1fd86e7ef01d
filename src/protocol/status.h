// A cluster's status, in Ray Serve's terms and with what Muster adds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/log.h"
#include "spec/model.h"

namespace muster::protocol {

enum class AppState { kDeploying, kRunning, kUnhealthy, kDeployFailed, kDeleting };
MUSTER_VALUES(AppState, kDeploying, kRunning, kUnhealthy, kDeployFailed, kDeleting)

enum class DeploymentState {
  kUpdating,
  kHealthy,
  kUnhealthy,
  kDeployFailed,
  kUpscaling,
  kDownscaling
};
MUSTER_VALUES(DeploymentState, kUpdating, kHealthy, kUnhealthy, kDeployFailed, kUpscaling,
              kDownscaling)

enum class Trigger {
  kConfigUpdateStarted,
  kConfigUpdateCompleted,
  kUpscaleCompleted,
  kDownscaleCompleted,
  kAutoscaling,
  kReplicaStartupFailed,
  kHealthCheckFailed,
  kDeleting
};
MUSTER_VALUES(Trigger, kConfigUpdateStarted, kConfigUpdateCompleted, kUpscaleCompleted,
              kDownscaleCompleted, kAutoscaling, kReplicaStartupFailed, kHealthCheckFailed,
              kDeleting)

enum class ReplicaState { kStarting, kUpdating, kRunning, kPendingMigration, kStopping };
MUSTER_VALUES(ReplicaState, kStarting, kUpdating, kRunning, kPendingMigration, kStopping)

// Ray's spelling, such as "DEPLOY_FAILED".
std::string RayName(AppState state);
std::string RayName(DeploymentState state);
std::string RayName(Trigger trigger);
std::string RayName(ReplicaState state);

struct ReplicaStatus {
  ReplicaId id;
  ReplicaState state = ReplicaState::kStarting;
  int rank = 0;
  int node_rank = 0;
  int local_rank = 0;
  Epoch epoch = 0;
  NodeName node;  // Empty while it waits for room.
  std::string host;
  int port = 0;
  int pid = 0;  // 0 until it is launched.
  Time created_at;
  bool outdated = false;  // Runs another version than the target.
  std::string waiting;    // What it waits for, or empty.
  std::string gang_id;    // Empty without a `gang_scheduling_config`.
  int gang_rank = 0;
};
MUSTER_FIELDS(ReplicaStatus, id, state, rank, node_rank, local_rank, epoch, node, host, port, pid,
              created_at, outdated, waiting, gang_id, gang_rank)

struct DeploymentStatus {
  spec::Deployment target;
  DeploymentState state = DeploymentState::kUpdating;
  Trigger trigger = Trigger::kConfigUpdateStarted;
  std::string message;
  std::vector<ReplicaStatus> replicas;  // By rank, then epoch.
  int target_replicas = 0;              // After autoscaling, the capacity and the scale route.
  std::optional<double> load;           // The ongoing requests that autoscaling goes by.
};
MUSTER_FIELDS(DeploymentStatus, target, state, trigger, message, replicas, target_replicas, load)

struct AppStatus {
  spec::Submission submission;
  AppState state = AppState::kDeploying;
  std::string message;  // On failure it holds the cause, with the user's traceback.
  std::optional<std::string> docs_path;
  std::vector<DeploymentStatus> deployments;  // The ingress is first.
  // Something of it is missing, and all that is missing waits only for room. That is no ill health,
  // whatever the state.
  bool waits_for_room = false;
};
MUSTER_FIELDS(AppStatus, submission, state, message, docs_path, deployments, waits_for_room)

struct ClusterStatus {
  ClusterId cluster;
  Term term = 0;
  std::int64_t revision = 0;  // The latest revision of the service that this status reflects.
  std::vector<AppStatus> apps;
  std::vector<std::string> code_in_use;  // Digests of the snapshots and pickles it still needs.
  std::optional<double> capacity;        // The target's that this status reflects.
};
MUSTER_FIELDS(ClusterStatus, cluster, term, revision, apps, code_in_use, capacity)

// Something that a controller did or saw, for people to read.
struct Event {
  Time time;
  Severity severity = Severity::kInfo;
  std::string kind;  // A stable word, such as "recovered" or "start_failed".
  std::string app;   // Empty if it concerns the whole cluster.
  std::string message;
};
MUSTER_FIELDS(Event, time, severity, kind, app, message)

}  // namespace muster::protocol
