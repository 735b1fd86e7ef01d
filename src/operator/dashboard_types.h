// The bodies of the dashboard's routes. Those in `api` are public, like the ones in api_types.h.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operator/api_types.h"

namespace muster::service::api {

struct Ticket {
  std::string ticket;
  double expires_in_s = 0;
};
MUSTER_FIELDS(Ticket, ticket, expires_in_s)

struct Session {
  std::string session;
  double expires_in_s = 0;
};
MUSTER_FIELDS(Session, session, expires_in_s)

struct ScaleRequest {
  std::optional<double> num_replicas;  // Not an integer, which would cut off a fraction unseen.
};
MUSTER_FIELDS(ScaleRequest, num_replicas)

}  // namespace muster::service::api

// Only the page reads these, and it comes from the same program, so they may change freely.
namespace muster::service::page {

// What the page must know of a deployment's replicas without their list.
struct Headcount {
  std::string cluster;
  std::string app;
  std::string deployment;
  std::map<std::string, int> states;  // How many replicas are in each.
  int gang_size = 1;
  bool autoscales = false;
};
MUSTER_FIELDS(Headcount, cluster, app, deployment, states, gang_size, autoscales)

// Its size does not depend on the number of replicas.
struct Summary {
  double time = 0;
  api::Status status;  // With no replica listed, and applications only under `clusters`.
  std::vector<Headcount> headcounts;
  std::string roster_version;  // Changes when the Roster does.
};
MUSTER_FIELDS(Summary, time, status, headcounts, roster_version)

struct ReplicaGroup {
  std::string cluster;
  std::string app;
  std::string deployment;
  std::vector<api::Replica> replicas;
};
MUSTER_FIELDS(ReplicaGroup, cluster, app, deployment, replicas)

struct Roster {
  std::string version;
  std::vector<ReplicaGroup> groups;
};
MUSTER_FIELDS(Roster, version, groups)

}  // namespace muster::service::page
