// Between a driver and a controller. A driver is any process that submits work: a user's script, a
// serving replica, or a worker. docs/protocols.md has the conversations.
//
// A driver names all that it makes, so whatever got no answer can be sent again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "protocol/wire.h"
#include "spec/model.h"

namespace muster::protocol {

// Each is 1 to 64 letters and digits, and random enough never to repeat.
using DriverId = std::string;
using ActorId = std::string;
using GroupId = std::string;

using LeaseId = std::int64_t;     // A driver numbers its own, and uses no number twice.
using QuestionId = std::int64_t;  // Comes back in the Answer.

inline constexpr std::size_t kMaxDriverMessageBytes = std::size_t{2} << 20;
inline constexpr std::size_t kMaxActorPayloadBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxDescriptionBytes = std::size_t{64} << 10;

// What a script or a replica shares with the workers that run its tasks, and theirs in turn.
struct JobSpec {
  std::string python;  // The interpreter.
  std::string folder;  // The workers' current folder.
  spec::EnvVars env_vars;
  std::string setup;  // For the workers to read, such as the import path.
  std::string space;  // The namespace. Empty makes one that no other job has.
  // The application whose replica began the job has this. Its workers run in the same.
  std::optional<spec::Code> code;

  bool operator==(const JobSpec&) const = default;
};
MUSTER_FIELDS(JobSpec, python, folder, env_vars, setup, space, code)

// The first message on each connection. Answered by Welcome or Dismissed.
struct Hello {
  static constexpr std::string_view kType = "hello";
  DriverId driver;
  std::string key;       // The content of the service's key file.
  bool resumed = false;  // It has been welcomed before.
  Epoch worker = 0;      // Set by a worker, which then sends no `job`.
  bool replica = false;  // It is a serving replica, and may finish its requests in a suspension.
  JobSpec job;
  std::vector<LeaseId> leases;  // All that it has asked for and not released. Others are freed.
};
MUSTER_FIELDS(Hello, driver, key, resumed, worker, replica, job, leases)

// Frees all that the driver holds. Answered by Dismissed, after its workers' last output.
struct Leave {
  static constexpr std::string_view kType = "leave";
};
MUSTER_FIELDS(Leave)

// Validates a task's options. The Answer has `terms`.
struct CheckTask {
  static constexpr std::string_view kType = "check_task";
  QuestionId id = 0;
  spec::JsonText options = "{}";
};
MUSTER_FIELDS(CheckTask, id, options)

// Asks for a worker to run tasks with these options. A repeat is told the lease's present state.
struct AskLease {
  static constexpr std::string_view kType = "ask_lease";
  LeaseId lease = 0;
  spec::JsonText options = "{}";
  NodeName avoid;  // From the LeaseEnded of the task's last attempt.
};
MUSTER_FIELDS(AskLease, lease, options, avoid)

// Withdraws a request, gives a worker back, or acknowledges LeaseEnded. Not answered.
struct ReleaseLease {
  static constexpr std::string_view kType = "release_lease";
  LeaseId lease = 0;
  bool retire = false;  // Never lease the worker again, and end it once nobody needs it.
  bool kill = false;    // End it now.
};
MUSTER_FIELDS(ReleaseLease, lease, retire, kill)

// The driver cannot reach the worker. LeaseEnded follows: a worker that still lives is killed.
struct LeaseBroken {
  static constexpr std::string_view kType = "lease_broken";
  LeaseId lease = 0;
};
MUSTER_FIELDS(LeaseBroken, lease)

// From a worker, on each change and each new connection.
struct WorkerState {
  static constexpr std::string_view kType = "worker_state";
  bool blocked = false;      // Its task waits in `get` or `wait`, and lends out its CPU.
  bool pinned = false;       // It has values that others may ask for, so idleness does not end it.
  bool constructed = false;  // Its actor's constructor has returned.

  bool operator==(const WorkerState&) const = default;
};
MUSTER_FIELDS(WorkerState, blocked, pinned, constructed)

// Takes the name, and watches the actor. The Answer has `actor`: under `get_if_exists` it may be
// another one.
struct CreateActor {
  static constexpr std::string_view kType = "create_actor";
  QuestionId id = 0;
  ActorId actor;
  spec::JsonText options = "{}";
  std::string class_name;
  std::string description;  // Whatever a driver needs to make a handle.
};
MUSTER_FIELDS(CreateActor, id, actor, options, class_name, description)

// The constructor's arguments are ready, so the actor may be placed.
struct StartActor {
  static constexpr std::string_view kType = "start_actor";
  ActorId actor;
  // The class and its arguments as text, which is stored. If it is empty, the creator sends them
  // straight to each of the actor's workers, and the actor cannot start without its creator.
  std::string payload;
};
MUSTER_FIELDS(StartActor, actor, payload)

// The Answer has `actor`.
struct FindActor {
  static constexpr std::string_view kType = "find_actor";
  QuestionId id = 0;
  std::string name;
  std::string space;  // Empty is the job's.
};
MUSTER_FIELDS(FindActor, id, name, space)

// Asks for ActorChanged now and on each change, for as long as this connection lasts.
struct WatchActor {
  static constexpr std::string_view kType = "watch_actor";
  ActorId actor;
};
MUSTER_FIELDS(WatchActor, actor)

// Also sent by an actor's own worker, when the constructor raises or the actor asks to exit.
struct KillActor {
  static constexpr std::string_view kType = "kill_actor";
  ActorId actor;
  std::string reason;  // "it was killed by ray.kill".
  // If set, only that incarnation is killed, and the actor restarts if it has restarts left.
  std::optional<int> incarnation;
};
MUSTER_FIELDS(KillActor, actor, reason, incarnation)

// Makes a placement group, and watches it. The Answer has `group`.
struct CreateGroup {
  static constexpr std::string_view kType = "create_group";
  QuestionId id = 0;
  GroupId group;
  spec::JsonText options = "{}";
};
MUSTER_FIELDS(CreateGroup, id, group, options)

// Looks in the job's namespace. The Answer has `group`.
struct FindGroup {
  static constexpr std::string_view kType = "find_group";
  QuestionId id = 0;
  std::string name;
};
MUSTER_FIELDS(FindGroup, id, name)

struct WatchGroup {
  static constexpr std::string_view kType = "watch_group";
  GroupId group;
};
MUSTER_FIELDS(WatchGroup, group)

struct RemoveGroup {
  static constexpr std::string_view kType = "remove_group";
  GroupId group;
};
MUSTER_FIELDS(RemoveGroup, group)

enum class Listing { kNodes, kNamedActors, kGroups };
MUSTER_VALUES(Listing, kNodes, kNamedActors, kGroups)

// The Answer has `nodes`, `names` or `groups`, and reflects all that the driver sent before.
struct List {
  static constexpr std::string_view kType = "list";
  QuestionId id = 0;
  Listing what = Listing::kNodes;
};
MUSTER_FIELDS(List, id, what)

// A driver's tasks of one name and one set of options.
struct TaskBacklog {
  std::string name;
  std::int64_t queued = 0;
  std::int64_t running = 0;
  std::optional<LeaseId> lease;  // One that the queued wait for.
};
MUSTER_FIELDS(TaskBacklog, name, queued, running, lease)

struct RetryBegun {
  std::string name;
  int attempt = 0;
  NodeName failed_node;
  NodeName node;
  std::string reason;
};
MUSTER_FIELDS(RetryBegun, name, attempt, failed_node, node, reason)

// For people to read: nothing is decided by it. Sent a few times a second while it changes.
struct Activity {
  static constexpr std::string_view kType = "activity";
  std::vector<TaskBacklog> tasks;   // Replaces the last.
  std::vector<RetryBegun> retries;  // The latest of those since the last.
  std::int64_t retry_count = 0;     // All of those.
};
MUSTER_FIELDS(Activity, tasks, retries, retry_count)

using FromDriver =
    std::variant<Hello, Activity, Leave, CheckTask, AskLease, ReleaseLease, LeaseBroken,
                 WorkerState, CreateActor, StartActor, FindActor, WatchActor, KillActor,
                 CreateGroup, FindGroup, WatchGroup, RemoveGroup, List>;

// Amounts as a user writes them: 0.5 is half a CPU.
using Amounts = std::map<std::string, double>;

struct Welcome {
  static constexpr std::string_view kType = "welcome";
  ClusterId cluster;
  DriverId job;  // The script or replica at the root.
  std::string space;
  std::string payload;  // For an actor's worker: what StartActor stored.
};
MUSTER_FIELDS(Welcome, cluster, job, space, payload)

// The last message. The driver holds nothing any more, and cannot come back under its id.
struct Dismissed {
  static constexpr std::string_view kType = "dismissed";
  std::string reason;
};
MUSTER_FIELDS(Dismissed, reason)

// Where a worker listens.
struct WorkerAddress {
  Epoch id = 0;
  NodeName node;
  std::string host;
  int port = 0;
  int pid = 0;

  bool operator==(const WorkerAddress&) const = default;
};
MUSTER_FIELDS(WorkerAddress, id, node, host, port, pid)

// Why something has no room yet.
struct Wait {
  std::string reason;
  bool infeasible = false;  // No present node could take it even if it were empty.
  std::string cure;

  bool operator==(const Wait&) const = default;
};
MUSTER_FIELDS(Wait, reason, infeasible, cure)

struct LeaseWaiting {
  static constexpr std::string_view kType = "lease_waiting";
  LeaseId lease = 0;
  Wait wait;
};
MUSTER_FIELDS(LeaseWaiting, lease, wait)

// The worker listens, and is this driver's alone. Sent again, with no `reuse_for`, if its node
// starts to drain.
struct LeaseGranted {
  static constexpr std::string_view kType = "lease_granted";
  LeaseId lease = 0;
  WorkerAddress worker;
  // The driver sends one task, and more for this long. Then it releases the lease and asks anew,
  // so that whoever waits gets a turn. While no controller answers, it may go on.
  Duration reuse_for{};
};
MUSTER_FIELDS(LeaseGranted, lease, worker, reuse_for)

enum class Ending {
  kWorkerDied,     // Uses a retry.
  kNodeDied,       // Uses a retry.
  kPreempted,      // A drain's deadline passed. Retried for free, unless `max_retries` is 0.
  kStartFailed,    // The worker never listened. This and the rest are not retried.
  kUnschedulable,  // Hard affinity to a node that is gone or too small, or a limit was reached.
  kGroupRemoved,
};
MUSTER_VALUES(Ending, kWorkerDied, kNodeDied, kPreempted, kStartFailed, kUnschedulable,
              kGroupRemoved)

// The worker is gone and its room is free, or there will be none. The driver releases the lease.
struct LeaseEnded {
  static constexpr std::string_view kType = "lease_ended";
  LeaseId lease = 0;
  Ending ending = Ending::kWorkerDied;
  std::string reason;
  NodeName avoid;  // For the next attempt of the task that was running, and no other.

  bool operator==(const LeaseEnded&) const = default;
};
MUSTER_FIELDS(LeaseEnded, lease, ending, reason, avoid)

enum class ActorState { kDependenciesUnready, kPendingCreation, kAlive, kRestarting, kDead };
MUSTER_VALUES(ActorState, kDependenciesUnready, kPendingCreation, kAlive, kRestarting, kDead)

// An actor that the controller does not know, or no longer, is dead.
struct ActorChanged {
  static constexpr std::string_view kType = "actor_changed";
  ActorId actor;
  ActorState state = ActorState::kDependenciesUnready;
  int incarnation = 0;  // How often it has restarted.
  // Set once its worker listens, which is before the constructor runs. Calls wait for kAlive.
  std::optional<WorkerAddress> worker;
  std::optional<Wait> wait;
  std::string reason;          // Why it is dead, or why its last worker went.
  bool unschedulable = false;  // It is dead because it can be placed nowhere.

  bool operator==(const ActorChanged&) const = default;
};
MUSTER_FIELDS(ActorChanged, actor, state, incarnation, worker, wait, reason, unschedulable)

enum class GroupState { kPending, kCreated, kRescheduling, kRemoved };
MUSTER_VALUES(GroupState, kPending, kCreated, kRescheduling, kRemoved)

// A group that the controller does not know is removed.
struct GroupChanged {
  static constexpr std::string_view kType = "group_changed";
  GroupId group;
  GroupState state = GroupState::kPending;
  std::string name;
  spec::Strategy strategy = spec::Strategy::kPack;
  std::vector<Amounts> bundles;
  std::vector<NodeName> nodes;  // One a bundle. Empty for one that has no node.
  std::optional<Wait> wait;

  bool operator==(const GroupChanged&) const = default;
};
MUSTER_FIELDS(GroupChanged, group, state, name, strategy, bundles, nodes, wait)

// What the driver has to know of a task's options, with the defaults filled in.
struct TaskTerms {
  int max_retries = 0;  // -1 is no limit.
  int max_calls = 0;    // Retire a worker after this many tasks. 0 is no limit.
  int num_returns = 1;
};
MUSTER_FIELDS(TaskTerms, max_retries, max_calls, num_returns)

struct ActorHandle {
  ActorId actor;
  std::string name;
  std::string space;
  std::string class_name;
  std::string description;
  int max_task_retries = 0;
};
MUSTER_FIELDS(ActorHandle, actor, name, space, class_name, description, max_task_retries)

struct ActorName {
  std::string name;
  std::string space;

  auto operator<=>(const ActorName&) const = default;
};
MUSTER_FIELDS(ActorName, name, space)

struct NodeListing {
  NodeName name;
  spec::Labels labels;
  Amounts total;
  Amounts available;  // Keeps no zero.
  bool draining = false;
};
MUSTER_FIELDS(NodeListing, name, labels, total, available, draining)

struct Answer {
  static constexpr std::string_view kType = "answer";
  QuestionId id = 0;
  std::string error;  // If it is set, nothing was done. For the user, as a ValueError.
  std::vector<std::string> warnings;
  std::optional<TaskTerms> terms;
  std::optional<ActorHandle> actor;
  std::optional<GroupChanged> group;
  std::vector<NodeListing> nodes;
  std::vector<ActorName> names;  // Of every namespace.
  std::vector<GroupChanged> groups;
};
MUSTER_FIELDS(Answer, id, error, warnings, terms, actor, group, nodes, names, groups)

// What a worker printed, sent to the driver at the root of its job. It may end in mid-line.
struct WorkerOutput {
  static constexpr std::string_view kType = "worker_output";
  WorkerAddress worker;
  std::string class_name;  // Of its actor, if it is one.
  std::string text;
  std::int64_t skipped = 0;  // Bytes before `text` that are only in the worker's log.
};
MUSTER_FIELDS(WorkerOutput, worker, class_name, text, skipped)

using ToDriver = std::variant<Welcome, Dismissed, Answer, LeaseWaiting, LeaseGranted, LeaseEnded,
                              ActorChanged, GroupChanged, WorkerOutput>;

// What a runner tells a new worker, through spec::Code::args.
struct WorkerBrief {
  Epoch worker = 0;
  std::string setup;  // The job's.
  DriverId job;
  std::string space;
  Amounts resources;
  spec::Labels labels;  // Its node's.
  GroupId group;        // Empty outside a placement group.
  ActorId actor;        // Empty if it runs tasks.
  std::string actor_name;
  int incarnation = 0;
};
MUSTER_FIELDS(WorkerBrief, worker, setup, job, space, resources, labels, group, actor, actor_name,
              incarnation)

}  // namespace muster::protocol
