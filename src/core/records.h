// What a controller stores. Only one record is atomic, so whatever must change together shares one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "core/ranks.h"
#include "core/sizing.h"
#include "protocol/runner.h"
#include "spec/model.h"

namespace muster::core {

// Raised only by a change that an older Muster would misread. Adding a field is not one.
inline constexpr int kRecordFormat = 1;

struct ClusterRecord {
  static constexpr std::string_view kType = "cluster";
  Epoch epochs_reserved = 0;  // No epoch above this was ever used. Raised a block at a time.
};
MUSTER_FIELDS(ClusterRecord, epochs_reserved)

enum class Fault {
  kStart,   // It never became ready, or reconfigure raised.
  kHealth,  // It was ready, then died or failed its checks.
  kLost,    // Its runner or node went away before it was ready, which is not its fault.
  kDrain,   // It had to leave a draining node ahead of its successor.
  kRoom,    // Its version fits on no present node.
};
MUSTER_VALUES(Fault, kStart, kHealth, kLost, kDrain, kRoom)

struct Failure {
  Fault fault = Fault::kStart;
  std::string message;
  NodeName node;     // Where the replica ran, if it has ended.
  std::string gist;  // What happened, in one line.
  protocol::Mishap mishap = protocol::Mishap::kNone;
  ReplicaId replica;  // If it is one replica's, as the next two are.
  int rank = 0;
  Time time;
  bool of_callee = false;  // It befell a deployment that this one calls.

  bool operator==(const Failure&) const = default;
};
MUSTER_FIELDS(Failure, fault, message, node, gist, mishap, replica, rank, time, of_callee)

enum class Change { kUpdate, kUpscale, kDownscale };
MUSTER_VALUES(Change, kUpdate, kUpscale, kDownscale)

struct DeploymentRecord {
  spec::Deployment target;
  std::optional<spec::Deployment> last_good;  // The latest target that proved itself.
  std::optional<Failure> halted;              // Why the target was given up.
  Change change = Change::kUpdate;            // How the target differs from the one before.
  bool by_autoscaler = false;  // The change is not a release, so the application stays RUNNING.
  bool completed = false;      // The target has been reached at least once.
  bool dropped = false;        // The release lacks it, or the application is being deleted.
  bool deleting = false;       // Dropped, and no longer called.
  Sizing sizing;
  Sizing last_good_sizing;  // As it was when a release last set out from the last good version.
};
MUSTER_FIELDS(DeploymentRecord, target, last_good, halted, change, by_autoscaler, completed,
              dropped, deleting, sizing, last_good_sizing)

// What importing an application's code found.
struct Imported {
  spec::Code code;
  std::string description;
};
MUSTER_FIELDS(Imported, code, description)

struct AppIntent {
  spec::Submission submission;
  std::optional<Epoch> import_epoch;  // The reservation in which its code is being imported.
  std::optional<Imported> imported;
  std::string failure;      // Why the submission yields no release, or empty.
  std::string import_gist;  // That in one line, if it is the import that failed.
  std::optional<std::string> docs_path;
  std::optional<std::string> proven_prefix;  // The prefix of the last release that proved itself.
  bool deleting = false;
  std::optional<double> capacity;
  std::map<std::string, int> scales;  // By deployment, as are the floors.
  std::map<std::string, int> floors;
};
MUSTER_FIELDS(AppIntent, submission, import_epoch, imported, failure, import_gist, docs_path,
              proven_prefix, deleting, capacity, scales, floors)

// Names a deployment within its application. The ingress has one name whatever the code calls it,
// so that renaming it is an ordinary rolling update.
using Row = std::string;
inline constexpr std::string_view kIngress = "(ingress)";

// Routes name a deployment by nothing if it is the ingress, and else by its own name.
Row RowOf(std::string_view route_name);
std::string RouteNameOf(const Row& row);

struct AppRecord {
  static constexpr std::string_view kType = "app";
  AppIntent intent;
  std::map<Row, DeploymentRecord> deployments;
};
MUSTER_FIELDS(AppRecord, intent, deployments)

struct DeploymentId {
  std::string app;
  Row row;

  auto operator<=>(const DeploymentId&) const = default;
};

struct SlotId {
  std::string app;
  Row row;
  Ranks ranks;

  auto operator<=>(const SlotId&) const = default;
};
MUSTER_FIELDS(SlotId, app, row, ranks)

// The epoch names the gang's reservation and its replicas; the slot gives their ranks.
struct GangRecord {
  Epoch epoch = 0;
  spec::Launch launch;
  spec::Tuning tuning;
  Time created_at;
};
MUSTER_FIELDS(GangRecord, epoch, launch, tuning, created_at)

// A slot's recent bad luck, which sets its backoff and spends its budget.
struct Troubles {
  std::optional<Failure> latest;  // Until the slot is filled again.
  int failed_starts = 0;          // In a row.
  int crashes = 0;                // Short lives in a row.

  bool operator==(const Troubles&) const = default;
};
MUSTER_FIELDS(Troubles, latest, failed_starts, crashes)

struct SlotRecord {
  static constexpr std::string_view kType = "slot";
  SlotId id;
  std::optional<GangRecord> serving;
  std::optional<GangRecord> successor;
  std::vector<GangRecord> stopping;
  Troubles troubles;
};
MUSTER_FIELDS(SlotRecord, id, serving, successor, stopping, troubles)

using Record = std::variant<ClusterRecord, AppRecord, SlotRecord>;

std::string ClusterKey();
std::string AppKey(const std::string& app);
std::string SlotKey(const SlotId& slot);

std::string EncodeRecord(const Record& record);

// Throws Error if the text is damaged or has a newer format.
Record DecodeRecord(std::string_view text);

}  // namespace muster::core
