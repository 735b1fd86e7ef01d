// The bodies of POST /plan. They are public, like those of operator/api_types.h.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "operator/api_types.h"

namespace muster::service::api {

struct DeployPlanRequest {
  DeployRequest deploy;  // Its keys stand beside the next.
  // What importing them found, by application, as docs/protocols.md has it.
  std::map<std::string, std::string> descriptions;
};

struct DrainPlanRequest {
  std::string drain;  // The node.
  std::optional<double> deadline_s;
};
MUSTER_FIELDS(DrainPlanRequest, drain, deadline_s)

struct RollbackPlanRequest {
  std::optional<std::int64_t> rollback;  // Null is the config before the present one.
};
MUSTER_FIELDS(RollbackPlanRequest, rollback)

using PlanRequest = std::variant<DeployPlanRequest, DrainPlanRequest, RollbackPlanRequest>;

std::string EncodePlanRequest(const PlanRequest& request);
// Throws Error.
PlanRequest DecodePlanRequest(std::string_view text);

struct PlannedPlacement {
  std::string ranks;
  std::optional<std::string> from;  // The node that serves them now.
  std::optional<std::string> to;    // The one that would in the end.
};
MUSTER_FIELDS(PlannedPlacement, ranks, from, to)

struct PlannedChange {
  std::string cluster;
  std::string app;
  std::string deployment;  // Empty if it concerns the whole application.
  std::string action;
  int replicas = 0;
  std::string ranks;  // "0-3, 7".
  std::string note;
  std::vector<PlannedPlacement> placements;
};
MUSTER_FIELDS(PlannedChange, cluster, app, deployment, action, replicas, ranks, note, placements)

// An application whose description was assumed, and that a client on this machine could import.
struct UnimportedApp {
  std::string app;
  std::string app_dir;  // Where its code is used in place. Empty if it has a working_dir.
};
MUSTER_FIELDS(UnimportedApp, app, app_dir)

struct Plan {
  std::string summary;
  std::vector<PlannedChange> changes;
  std::map<std::string, double> spare;
  std::map<std::string, double> missing;
  bool exact = true;  // False if the nodes depend on how long replicas take to start and stop.
  std::vector<std::string> warnings;
  std::vector<UnimportedApp> unimported;
};
MUSTER_FIELDS(Plan, summary, changes, spare, missing, exact, warnings, unimported)

}  // namespace muster::service::api
