// The status of a service as a whole. That of each application comes from the controllers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "service/record.h"

namespace muster::service {

// One of the two clocks that can make a cluster unhealthy.
struct HealthTimer {
  std::optional<std::string> app;  // Absent for the controller's.
  Duration elapsed{};
  Duration limit{};
  bool paused = false;  // The application waits for room, or its controller gives no status.
};
MUSTER_FIELDS(HealthTimer, app, elapsed, limit, paused)

struct ClusterOverview {
  ClusterId id;
  Role role = Role::kActive;
  Purpose purpose = Purpose::kFirst;
  Time created_at;
  std::int64_t revision = 0;  // Of the config that it is told to run.
  int capacity_percent = 0;
  int traffic_percent = 0;
  bool ready = false;
  std::string message;  // What it waits for or suffers from, or empty.
  std::vector<HealthTimer> timers;
};
MUSTER_FIELDS(ClusterOverview, id, role, purpose, created_at, revision, capacity_percent,
              traffic_percent, ready, message, timers)

struct Condition {
  // One of those that docs/failover.md lists, such as "Ready".
  std::string type;
  bool holds = false;
  std::string reason;  // A stable word, such as "WaitingForRoom". May be empty unless it holds.
  std::string message;
};
MUSTER_FIELDS(Condition, type, holds, reason, message)

struct Overview {
  std::int64_t revision = 0;
  std::vector<ClusterOverview> clusters;  // The active one, the pending one, then those that leave.
  std::vector<Condition> conditions;      // All of them, always in the same order.
  int failover_attempts = 0;
  int max_failover_attempts = 0;
  std::vector<Switch> switches;             // Oldest first.
  std::vector<protocol::Concern> concerns;  // Besides those that the controllers tell of.
};
MUSTER_FIELDS(Overview, revision, clusters, conditions, failover_attempts, max_failover_attempts,
              switches, concerns)

}  // namespace muster::service
