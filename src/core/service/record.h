// All that the operator must remember across its own death. It is one record, so that every change
// to it is atomic.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/process.h"
#include "protocol/controller.h"
#include "service/tally.h"
#include "spec/service.h"

namespace muster::service {

// Raised only by a change that an older Muster would misread. Adding a field is not one.
inline constexpr int kRecordFormat = 1;

inline constexpr std::size_t kMaxHistory = 10;
inline constexpr std::size_t kMaxSwitches = 20;

// What the user asked for. A reboot keeps it; Ctrl-C forgets it.
struct Intent {
  std::vector<spec::Submission> apps;  // By name.
  spec::HttpOptions http;
  std::optional<double> target_capacity;
  std::vector<protocol::Scale> scales;
  spec::ServiceOptions service;
  spec::ClusterConfig cluster;
  spec::JsonText submitted = "{}";  // As in spec::ServeConfig.
  // Digests of the TARGET and the --nodes that `muster run` last applied, or empty.
  std::string target_digest;
  std::string nodes_digest;
  std::string deployed_digest;  // Of the file that `muster deploy` last sent, or empty.
  std::string app_dir;          // Where configs' code is imported in place.

  bool operator==(const Intent&) const = default;
};
MUSTER_FIELDS(Intent, apps, http, target_capacity, scales, service, cluster, submitted,
              target_digest, nodes_digest, deployed_digest, app_dir)

// A config that was once in force.
struct Revision {
  std::int64_t number = 0;  // The first that had it.
  Time time;
  std::string cause;  // Such as "deploy" or "rollback to revision 3".
  Intent intent;

  bool operator==(const Revision&) const = default;
};
MUSTER_FIELDS(Revision, number, time, cause, intent)

// The part of an intent that a controller is told.
struct Workload {
  std::int64_t revision = 0;
  std::vector<spec::Submission> apps;
  std::optional<double> target_capacity;
  std::vector<protocol::Scale> scales;

  bool operator==(const Workload&) const = default;
};
MUSTER_FIELDS(Workload, revision, apps, target_capacity, scales)

// For how long an operator has seen a cluster ill. Empty while all is well.
struct Evidence {
  Duration unreachable{};
  std::map<std::string, Duration> apps;

  bool operator==(const Evidence&) const = default;
};
MUSTER_FIELDS(Evidence, unreachable, apps)

enum class Role {
  kActive,
  kPending,
  kRetiring,  // Takes no new requests, and runs on.
  kEmptying,  // Its controller stops its replicas.
  kDeleting   // Whatever is left is removed by force. It gets no controller again.
};
MUSTER_VALUES(Role, kActive, kPending, kRetiring, kEmptying, kDeleting)

// Why a cluster was made.
enum class Purpose { kFirst, kUpgrade, kFailover };
MUSTER_VALUES(Purpose, kFirst, kUpgrade, kFailover)

struct Retirement {
  Time since;
  bool lingers = false;          // It was replaced, so the deletion delay applies.
  bool standby = false;          // Traffic comes back to it if the upgrade that replaced it fails.
  std::optional<Time> deadline;  // For its requests; then, once it is emptying, for its replicas.

  bool operator==(const Retirement&) const = default;
};
MUSTER_FIELDS(Retirement, since, lingers, standby, deadline)

struct ClusterRecord {
  ClusterId id;
  std::optional<ProcessId> controller;  // The shell's: the latest, once one has been started.
  Role role = Role::kActive;
  Purpose purpose = Purpose::kFirst;
  std::string reason;  // The purpose in words.
  Time created_at;
  spec::ClusterConfig config;
  std::optional<Workload> kept;  // What it runs in place of the intent. Absent if it follows that.
  int capacity = 100;            // In percent of what its workload asks for.
  spec::UpgradeStrategy strategy;  // Of the upgrade that brings it in, and so of the way back.
  bool condemned = false;          // Pending, and has failed: it only gives traffic back.
  Duration grace = spec::Tuning{}.graceful_shutdown_timeout;  // The longest of its deployments'.
  // While it is pending: how many replicas the active one's autoscaled deployments have.
  std::vector<protocol::Scale> loads;
  Evidence evidence;
  Tally tally;  // Its replies up to the last change of the split.
  Retirement retirement;
  std::string anchor_uid;  // The shell's, on Kubernetes: of its scope, once that has been made.

  [[nodiscard]] bool Leaving() const { return role >= Role::kRetiring; }

  bool operator==(const ClusterRecord&) const = default;
};
MUSTER_FIELDS(ClusterRecord, id, controller, role, purpose, reason, created_at, config, kept,
              capacity, strategy, condemned, grace, loads, evidence, tally, retirement, anchor_uid)

enum class SwitchKind { kStart, kUpgrade, kFailover, kRollback, kSuspend };
MUSTER_VALUES(SwitchKind, kStart, kUpgrade, kFailover, kRollback, kSuspend)

// All traffic went to another cluster, or came back from one.
struct Switch {
  Time time;
  SwitchKind kind = SwitchKind::kStart;
  ClusterId from;  // Empty for a start.
  ClusterId to;    // Empty for a suspension.
  std::string reason;

  bool operator==(const Switch&) const = default;
};
MUSTER_FIELDS(Switch, time, kind, from, to, reason)

// What the operator has decided.
struct Fleet {
  std::vector<ClusterRecord> clusters;   // Oldest first. At most one active and one pending.
  int pending_percent = 0;               // Of new requests.
  std::optional<Time> traffic_moved_at;  // Since the pending cluster was made.
  int failover_attempts = 0;
  Time attempt_ended_at;
  std::string upgrade_failure;   // If set, no upgrade is tried until the next deploy.
  std::string upgrade_obstacle;  // What then ailed the new cluster most, if anything.
  std::vector<Switch> switches;  // The latest, oldest first.

  // Null if there is none.
  [[nodiscard]] ClusterRecord* Find(const ClusterId& id);
  [[nodiscard]] const ClusterRecord* Find(const ClusterId& id) const;
  [[nodiscard]] ClusterRecord* Find(Role role);
  [[nodiscard]] const ClusterRecord* Find(Role role) const;

  bool operator==(const Fleet&) const = default;
};
MUSTER_FIELDS(Fleet, clusters, pending_percent, traffic_moved_at, failover_attempts,
              attempt_ended_at, upgrade_failure, upgrade_obstacle, switches)

// On Kubernetes: the spec of the MusterService that the intent was last made from, or written to.
struct AppliedSpec {
  std::int64_t generation = 0;
  std::string restarted_at;
  std::string serve_config_digest;

  bool operator==(const AppliedSpec&) const = default;
};
MUSTER_FIELDS(AppliedSpec, generation, restarted_at, serve_config_digest)

struct ServiceRecord {
  std::int64_t revision = 0;  // Raised by every acknowledged change. 0 once all is forgotten.
  Intent intent;
  std::vector<Revision> history;  // Oldest first. The last is in force.
  Fleet fleet;
  std::optional<ProcessId> gateway;  // The shell's.
  AppliedSpec applied;

  bool operator==(const ServiceRecord&) const = default;
};
MUSTER_FIELDS(ServiceRecord, revision, intent, history, fleet, gateway, applied)

std::string EncodeRecord(const ServiceRecord& record);

// Throws Error if `text` is damaged or has a newer format.
ServiceRecord DecodeRecord(std::string_view text);

}  // namespace muster::service
