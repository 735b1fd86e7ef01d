// A cluster's status, in Ray Serve's terms and with what Muster adds.
#pragma once

#include <array>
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
  std::int64_t failed_checks_ever = 0;  // Of its health.
};
MUSTER_FIELDS(ReplicaStatus, id, state, rank, node_rank, local_rank, epoch, node, host, port, pid,
              created_at, outdated, waiting, gang_id, gang_rank, failed_checks_ever)

// A histogram of how long replicas took, since this controller began.
struct Timings {
  static constexpr auto kBoundsMs =
      std::to_array<std::int64_t>({5, 20, 50, 100, 250, 500, 1'000, 2'000, 5'000, 10'000, 20'000,
                                   30'000, 60'000, 120'000, 240'000});
  // Up to each bound and above the one before it, and then the rest.
  std::array<std::int64_t, kBoundsMs.size() + 1> counts{};
  Duration total{};
};
MUSTER_FIELDS(Timings, counts, total)

struct DeploymentStatus {
  spec::Deployment target;
  DeploymentState state = DeploymentState::kUpdating;
  Trigger trigger = Trigger::kConfigUpdateStarted;
  std::string message;
  std::vector<ReplicaStatus> replicas;  // By rank, then epoch.
  int target_replicas = 0;              // After autoscaling, the capacity and the scale route.
  std::optional<double> load;           // The ongoing requests that autoscaling goes by.
  std::optional<int> desired_replicas;  // What that load last called for, before bounds and delays.
  Timings startups;                     // From the wish for a replica until it serves.
  Timings shutdowns;                    // From leaving the routes until its room is free.
};
MUSTER_FIELDS(DeploymentStatus, target, state, trigger, message, replicas, target_replicas, load,
              desired_replicas, startups, shutdowns)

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

// Something that is not settled: what it waits for or suffers from, and what would cure it.
struct Concern {
  std::string kind;  // A stable word. docs/troubleshooting.md lists them.
  Severity severity = Severity::kInfo;
  ClusterId cluster;  // This and the next two are empty if it concerns more than one.
  std::string app;
  std::string deployment;
  std::string subject;  // "gang 2", "ranks 4 to 7", "the import".
  std::string cause;    // A sentence, as is the next.
  std::string cure;
  std::string detail;  // A traceback or last output, or empty.
  std::vector<NodeName> nodes;
  std::vector<int> ranks;           // Ascending. Empty if it concerns none in particular.
  std::vector<ReplicaId> replicas;  // Those that it tells of and that may be gone.
};
MUSTER_FIELDS(Concern, kind, severity, cluster, app, deployment, subject, cause, cure, detail,
              nodes, ranks, replicas)

struct TaskCount {
  std::string name;
  std::int64_t count = 0;
  std::string reason;  // Why they wait, if they do.
};
MUSTER_FIELDS(TaskCount, name, count, reason)

struct ActorSummary {
  std::string name;
  std::string state;  // In Ray's spelling.
  NodeName node;
  int restarts = 0;
  std::string reason;  // What it waits for, or why it last died.
};
MUSTER_FIELDS(ActorSummary, name, state, node, restarts, reason)

struct TaskRetry {
  Time time;
  std::string name;
  int attempt = 0;  // The first retry is 1.
  NodeName failed_node;
  NodeName node;
  std::string reason;
};
MUSTER_FIELDS(TaskRetry, time, name, attempt, failed_node, node, reason)

// Every list is bounded.
struct TaskSummary {
  int busy_workers = 0;
  int idle_workers = 0;
  std::vector<TaskCount> waiting;
  std::vector<TaskCount> running;
  std::vector<ActorSummary> actors;
  std::vector<TaskRetry> retries;  // The latest, oldest first.
  std::int64_t retries_total = 0;  // In this term, as is the next.
  std::int64_t actor_restarts_total = 0;
};
MUSTER_FIELDS(TaskSummary, busy_workers, idle_workers, waiting, running, actors, retries,
              retries_total, actor_restarts_total)

struct EventCount {
  std::string app;         // Empty for the cluster's own events.
  std::string deployment;  // May be empty.
  std::string kind;
  std::int64_t count = 0;
};
MUSTER_FIELDS(EventCount, app, deployment, kind, count)

// The events that one controller process has announced.
struct EventTally {
  Time since;  // Its start. With another, the counts have begun anew.
  std::vector<EventCount> counts;
};
MUSTER_FIELDS(EventTally, since, counts)

struct ClusterStatus {
  ClusterId cluster;
  Term term = 0;
  std::int64_t revision = 0;  // The latest revision of the service that this status reflects.
  std::vector<AppStatus> apps;
  std::vector<std::string> code_in_use;  // Digests of the snapshots and pickles it still needs.
  std::optional<double> capacity;        // The target's that this status reflects.
  std::vector<Concern> concerns;
  TaskSummary tasks;
  std::vector<NodeName> nodes;  // Those that its controller knows of.
  EventTally tally;             // The shell's to fill in.
};
MUSTER_FIELDS(ClusterStatus, cluster, term, revision, apps, code_in_use, capacity, concerns, tasks,
              nodes, tally)

// Something that a controller did or saw, for people to read.
struct Event {
  Time time;
  Severity severity = Severity::kInfo;
  std::string kind;  // A stable word, such as "recovered" or "start_failed".
  std::string app;   // Empty if it concerns the whole cluster.
  std::string message;
  std::string deployment;  // Empty if it concerns the whole application.
  std::vector<int> ranks;  // Of the slot that it concerns, if it concerns one.
  ReplicaId replica_id;    // The replica that failed, if that is the news.
  int replica_rank = 0;    // Its own rank.
  std::string cause;  // What befell it, in one line. Any more lines of `message` are its output.
  bool out_of_memory = false;  // It was killed for want of memory.
};
MUSTER_FIELDS(Event, time, severity, kind, app, message, deployment, ranks, replica_id,
              replica_rank, cause, out_of_memory)

}  // namespace muster::protocol
