// Between a controller and a runner. Each side sends its whole state, so repeats are harmless.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "protocol/wire.h"
#include "spec/model.h"

namespace muster::protocol {

// What the engine tells a new runner: where it is, but not yet what it is.
struct RunnerBootstrap {
  std::string socket;  // The local socket to listen on.
  std::string state_dir;
  ClusterId cluster;
  NodeName node;
  std::string host;  // Where the user's server is to listen.
  int port = 0;
  std::string visible_gpus;  // CUDA_VISIBLE_DEVICES; empty hides them all.
  // Where its process finds the controller's port for drivers and the gateways' for handle calls:
  // "@NAME" for a local socket, or else "HOST:PORT".
  std::string drivers;
  std::string handles;
  std::string key_file;   // Holds the key that both ask for.
  std::string cache_dir;  // For environments, and outlives the runner if it can.
};
MUSTER_FIELDS(RunnerBootstrap, socket, state_dir, cluster, node, host, port, visible_gpus, drivers,
              handles, key_file, cache_dir)

enum class Job {
  kServe,   // Be a replica.
  kImport,  // Import the application, report its description and exit.
  kWork,    // Run tasks, or be an actor.
  kDecide,  // Run an application's autoscaling policies.
};
MUSTER_VALUES(Job, kServe, kImport, kWork, kDecide)

struct Peer {
  ReplicaId replica;
  std::string host;
  int port = 0;

  bool operator==(const Peer&) const = default;
};
MUSTER_FIELDS(Peer, replica, host, port)

struct GangIdentity {
  std::string id;           // Eight hexadecimal digits, new for each gang.
  std::string reservation;  // Ray's `pg_name`.
  int rank = 0;             // Within the gang.
  std::vector<Peer> peers;  // By rank, and with this replica among them.
  int rendezvous_port = 0;  // On the first peer's host.
  // False for a follower under `route_to: leader`. A command then needs no HTTP port, and is
  // ready and healthy for as long as it runs.
  bool takes_requests = true;

  bool operator==(const GangIdentity&) const = default;
};
MUSTER_FIELDS(GangIdentity, id, reservation, rank, peers, rendezvous_port, takes_requests)

// Starts what a worker has in place of a replica's id.
inline constexpr std::string_view kWorkerPrefix = "worker-";

// Fixed for life.
struct Identity {
  std::string app;
  ReplicaId replica;
  int rank = 0;
  Epoch epoch = 0;
  std::optional<GangIdentity> gang;  // Only with a `gang_scheduling_config`.

  bool operator==(const Identity&) const = default;
};
MUSTER_FIELDS(Identity, app, replica, rank, epoch, gang)

// Follows the deployment's placement and size.
struct Standing {
  int node_rank = 0;
  int local_rank = 0;
  int world_size = 1;

  bool operator==(const Standing&) const = default;
};
MUSTER_FIELDS(Standing, node_rank, local_rank, world_size)

struct Settings {
  spec::Tuning tuning;
  Standing standing;

  bool operator==(const Settings&) const = default;
};
MUSTER_FIELDS(Settings, tuning, standing)

// A question to a Python process, or its answer, which has the same serial. Only the latest counts.
struct Query {
  std::int64_t serial = 0;  // 0 if there is none.
  spec::JsonText body;

  bool operator==(const Query&) const = default;
};
MUSTER_FIELDS(Query, serial, body)

// The first orders launch the process. Of later ones, only `settings`, `stop_within` and `question`
// count.
struct Orders {
  static constexpr std::string_view kType = "orders";
  Term term = 0;  // Orders of a lower term than any seen are ignored.
  Job job = Job::kServe;
  Identity identity;
  spec::Launch launch;  // For an import, only its code is set.
  Settings settings;
  // Send SIGTERM, and kill the whole tree this much later. The first value holds. An idle runner
  // launches nothing and reports kExited.
  std::optional<Duration> stop_within;
  Query question;

  bool operator==(const Orders&) const = default;
};
MUSTER_FIELDS(Orders, term, job, identity, launch, settings, stop_within, question)

// Never moves backwards.
enum class Phase {
  kIdle,       // No orders yet.
  kStarting,   // Launched, and has not passed its first health check.
  kReady,      // Serving.
  kUnhealthy,  // Was ready, then failed three checks in a row. It runs on until told to stop.
  kStopping,
  kExited,  // The whole process tree is gone. A failed or timed-out start ends here by itself.
};
MUSTER_VALUES(Phase, kIdle, kStarting, kReady, kUnhealthy, kStopping, kExited)

// The latest piece of a worker's output. Offsets count all the bytes that it has printed.
struct Printed {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::string text;

  bool operator==(const Printed&) const = default;
};
MUSTER_FIELDS(Printed, from, to, text)

// What kind of thing went wrong with a process.
enum class Mishap {
  kNone,
  kNotLaunched,
  kSetupFailed,  // Its environment could not be built.
  kRaised,       // Its import or its start.
  kTimedOut,     // Likewise.
  kExited,
  kOutOfMemory,
  kUnhealthy,
  kRejected,  // By reconfigure.
};
MUSTER_VALUES(Mishap, kNone, kNotLaunched, kSetupFailed, kRaised, kTimedOut, kExited, kOutOfMemory,
              kUnhealthy, kRejected)

// Sent to each new connection, and to all connections on every change.
struct Report {
  static constexpr std::string_view kType = "report";
  Phase phase = Phase::kIdle;
  bool was_ready = false;
  int pid = 0;                       // The user process's.
  std::optional<Settings> applied;   // What the process has taken in. Set from kReady on.
  std::optional<Settings> applying;  // What reconfigure is working on now.
  // The latest settings, if reconfigure raised or timed out on them. They are not tried again,
  // and the next different settings clear this, even if they equal `applied`: those are then
  // applied afresh, since the failure may have left the process half changed.
  std::optional<Settings> rejected;
  // Why it is unhealthy, ended unasked or rejected settings, with the user's traceback or last
  // output. At most 16 KiB.
  std::string failure;
  std::string unready;      // While a command starts, what its last probe found.
  std::string description;  // What a successful import found. Set with kExited.
  Printed printed;
  Query answer;
  Mishap mishap = Mishap::kNone;  // The kind of `failure`.
  std::string gist;               // `failure` in one line: "The import failed: KeyError: 'a'".
  Time launched_at;               // Or when its packages were installed. Set from kStarting on.
  std::string stack;              // While Python is slow to start, where it is.
  int failed_checks = 0;          // In a row, while it is still ready.
  std::string check_failure;      // What the last of those found.
  std::int64_t failed_checks_ever = 0;

  bool operator==(const Report&) const = default;
};
MUSTER_FIELDS(Report, phase, was_ready, pid, applied, applying, rejected, failure, unready,
              description, printed, answer, mishap, gist, launched_at, stack, failed_checks,
              check_failure, failed_checks_ever)

// Lies beside a runner's log, so that the log can be found after its replica is forgotten.
struct LogLabel {
  Job job = Job::kServe;
  Identity identity;
  std::string deployment;
  ClusterId cluster;
  Time started_at;
  NodeName node;
};
MUSTER_FIELDS(LogLabel, job, identity, deployment, cluster, started_at, node)

// Lies beside the log of a process that has ended.
struct LogExit {
  Time time;
  std::string reason;   // A sentence.
  bool failed = false;  // Rather than finished, or stopped when it was told to.
  bool out_of_memory = false;
};
MUSTER_FIELDS(LogExit, time, reason, failed, out_of_memory)

}  // namespace muster::protocol
