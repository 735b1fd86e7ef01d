// What is stored of drivers, workers, actors and placement groups. Tasks are not stored at all.
//
// A record may outlive what it names, since a crash can cut a batch short. Recovery ends whatever
// has lost its owner.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/process.h"
#include "protocol/engine.h"
#include "tasks/options.h"

namespace muster::tasks {

using protocol::ActorId;
using protocol::DriverId;
using protocol::GroupId;
using protocol::LeaseId;

// Raised only by a change that an older controller would misread.
inline constexpr int kRecordFormat = 1;

// Starts the key of every record here, and of no other in the cluster's scope.
inline constexpr std::string_view kKeyPrefix = "tasks/";

// Kept for as long as a driver, worker or live actor of the job is.
struct JobRecord {
  static constexpr std::string_view kType = "job";
  DriverId id;  // Its root driver's.
  protocol::JobSpec spec;
};
MUSTER_FIELDS(JobRecord, id, spec)

struct DriverRecord {
  static constexpr std::string_view kType = "driver";
  DriverId id;
  DriverId job;
  Epoch worker = 0;  // If it is one.
  bool replica = false;
  std::optional<ProcessId> process;  // If it runs on the controller's machine.
};
MUSTER_FIELDS(DriverRecord, id, job, worker, replica, process)

// Whom a worker is for: a driver's lease, or one incarnation of an actor.
struct Holder {
  DriverId driver;
  LeaseId lease = 0;
  ActorId actor;
  int incarnation = 0;

  [[nodiscard]] bool is_actor() const { return !actor.empty(); }
};
MUSTER_FIELDS(Holder, driver, lease, actor, incarnation)

// A place inside a placement group.
struct Berth {
  GroupId group;
  int bundle = 0;
  std::vector<int> gpus;  // Counted among the bundle's.
};
MUSTER_FIELDS(Berth, group, bundle, gpus)

// Why a worker goes.
struct Fate {
  protocol::Ending ending = protocol::Ending::kWorkerDied;
  std::string reason;
  bool ordered = false;  // Muster killed it, so its node is not to blame.
};
MUSTER_FIELDS(Fate, ending, reason, ordered)

// Stored once its reservation is held, and before it has orders.
struct WorkerRecord {
  static constexpr std::string_view kType = "worker";
  Epoch epoch = 0;
  DriverId job;
  spec::Resources resources;
  spec::EnvVars env_vars;
  spec::PythonSetup setup;  // Its own, laid over the job's.
  GroupId group;            // Empty outside a placement group.
  std::string pool;         // Empty if it will never be leased again.
  protocol::Seat seat;
  int pid = 0;  // Set once it listens, and before any driver hears of it.

  std::optional<Holder> holder;  // Absent while it is idle.
  std::optional<Berth> berth;
  spec::RetryPlacement retry_placement = spec::RetryPlacement::kOtherNode;
  bool one_task = false;     // Its node was chosen for one attempt.
  bool constructed = false;  // Of an actor.
  std::optional<Fate> fate;  // Set before it is told to stop.
};
MUSTER_FIELDS(WorkerRecord, epoch, job, resources, env_vars, setup, group, pool, seat, pid, holder,
              berth, retry_placement, one_task, constructed, fate)

// Kept until the driver has released the lease.
struct EndedLeaseRecord {
  static constexpr std::string_view kType = "ended_lease";
  DriverId driver;
  protocol::LeaseEnded ended;
};
MUSTER_FIELDS(EndedLeaseRecord, driver, ended)

// A dead actor's is cut down to its reason, and kept only while its creator lives.
struct ActorRecord {
  static constexpr std::string_view kType = "actor";
  ActorId id;
  DriverId job;
  DriverId creator;
  ActorOptions options;  // With its namespace filled in.
  std::string class_name;
  std::string description;
  bool started = false;
  std::string payload;
  int incarnation = 0;
  int restarts = 0;  // Those that count towards `max_restarts`.
  NodeName avoid;    // For this incarnation.
  std::string reason;
  std::optional<Time> died_at;
  bool unschedulable = false;
};
MUSTER_FIELDS(ActorRecord, id, job, creator, options, class_name, description, started, payload,
              incarnation, restarts, avoid, reason, died_at, unschedulable)

// Where one bundle is booked. Those that were placed again are in a later reservation.
struct Spot {
  Epoch epoch = 0;
  int index = 0;  // Among that reservation's bundles.
  NodeName node;
};
MUSTER_FIELDS(Spot, epoch, index, node)

struct GroupRecord {
  static constexpr std::string_view kType = "group";
  GroupId id;
  DriverId creator;
  std::string space;
  GroupOptions options;
  std::vector<std::optional<Spot>> spots;  // One a bundle.
  bool created = false;                    // All its bundles have had a node.
  bool removed = false;                    // It keeps its room until its workers are gone.
};
MUSTER_FIELDS(GroupRecord, id, creator, space, options, spots, created, removed)

using Record =
    std::variant<JobRecord, DriverRecord, WorkerRecord, EndedLeaseRecord, ActorRecord, GroupRecord>;

std::string KeyOf(const Record& record);

std::string EncodeRecord(const Record& record);

// Throws Error if it is damaged, or from a newer Muster.
Record DecodeRecord(std::string_view text);

// Workers are interchangeable exactly if this is equal. No attempt's hint is part of it.
std::string PoolOf(const DriverId& job, const Needs& needs, const std::optional<Berth>& berth);

}  // namespace muster::tasks
