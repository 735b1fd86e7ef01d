// What one operator has seen and sent. The next one starts without it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/gateway.h"
#include "service/record.h"

namespace muster::service {

struct AppSighting {
  protocol::AppState state = protocol::AppState::kDeploying;
  bool waits_for_room = false;
  std::string message;
  bool serves = false;  // A replica of its ingress runs.

  [[nodiscard]] bool Failing() const {
    return state == protocol::AppState::kUnhealthy || state == protocol::AppState::kDeployFailed;
  }
  // Whether its timer runs.
  [[nodiscard]] bool Ill() const { return Failing() && !waits_for_room; }
  [[nodiscard]] bool Down() const { return Failing() && !serves; }
};

// What matters here of a cluster's status.
struct Sighting {
  std::int64_t revision = 0;
  std::optional<double> capacity;
  std::map<std::string, AppSighting> apps;
  bool has_replicas = false;
  bool shrinks = false;  // Replicas beyond the target still hold room, and will give it up.
  std::optional<Duration> grace;            // The longest of its deployments', if it has any.
  std::vector<protocol::Scale> autoscaled;  // What serves, and at least 1 unless it sleeps.
  std::vector<std::string> code_in_use;
  std::optional<protocol::Concern> worst;  // Of those of its applications that do not run.
};

// Equal stamps mean equal targets.
struct Stamp {
  std::int64_t revision = 0;  // The record's.
  int capacity = 0;
  std::vector<protocol::Scale> loads;
  bool emptying = false;
  bool stopping = false;

  bool operator==(const Stamp&) const = default;
};

// One cluster.
struct Watch {
  std::optional<Stamp> told;     // Absent until its controller has been run.
  std::optional<Time> asked_at;  // Set while a status request is open.
  bool told_since_asked = false;
  bool changed = false;  // Since it was last asked.

  std::optional<Time> replied_at;
  bool up_to_date = false;           // The last reply came after all that the controller was told.
  std::optional<std::string> fault;  // Why the last reply had no status.
  bool broken = false;               // That is the controller's own word.
  std::optional<Sighting> seen;      // The last status.

  std::optional<Time> silent_since;  // The first request that no status has followed.
  Evidence evidence;  // `unreachable` up to `silent_since`, and `apps` up to `replied_at`.
  std::optional<Time> well_since;
  Tally recent;  // Its replies since the last change of the split.

  std::optional<Time> deletion_asked_at;
  bool deleted = false;

  // Whether an application of the last status has the quality.
  template <typename Quality>
  [[nodiscard]] bool AnyApp(Quality quality) const {
    return seen && std::ranges::any_of(seen->apps, [&](const auto& app) {
             return std::invoke(quality, app.second);
           });
  }
};

struct Stopping {
  Time since;
  bool forget = false;
  bool torn_down = false;
};

struct Memory {
  std::map<ClusterId, Watch> watches;
  std::optional<protocol::Split> split;           // The last that was sent.
  bool split_asked = false;                       // And no report has come since.
  std::optional<protocol::TrafficReport> report;  // The latest, if it confirms `split`.
  Time reported_at;
  std::optional<Stopping> stopping;
  std::optional<Time> wake_at;
  Time store_again_at;
  std::string store_failure;  // Why the last failed try failed.

  // An empty one for a cluster that has only just been made.
  [[nodiscard]] const Watch& Of(const ClusterRecord& cluster) const;

  // Keeps a watch on each cluster of the fleet, and on no other.
  void Track(const Fleet& fleet);

  // An operator that wakes late was frozen or starved, and saw nothing in that time.
  void DiscountLateness(Time now);

  void Note(const ClusterId& cluster, const protocol::StatusReply& reply, Time now);
  void Note(const protocol::TrafficReport& traffic, Time now);
};

}  // namespace muster::service
