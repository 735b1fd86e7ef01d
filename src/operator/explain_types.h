// The bodies of GET /explain and GET /tasks. They are public, as those of api_types.h are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/log.h"
#include "operator/api_types.h"

namespace muster::service::api {

struct Concern {
  std::string kind;
  Severity severity = Severity::kInfo;
  std::string cluster;  // These four may be empty.
  std::string app;
  std::string deployment;
  std::string node;
  std::string subject;
  std::string cause;
  std::string cure;
  std::string detail;
  std::vector<int> ranks;  // The lowest, if there are very many.
};
MUSTER_FIELDS(Concern, kind, severity, cluster, app, deployment, node, subject, cause, cure, detail,
              ranks)

struct Explanation {
  std::vector<Concern> concerns;  // Worst first.
};
MUSTER_FIELDS(Explanation, concerns)

struct WorkerCounts {
  int busy = 0;
  int idle = 0;
};
MUSTER_FIELDS(WorkerCounts, busy, idle)

struct WaitingTasks {
  std::string name;
  std::int64_t count = 0;
  std::string reason;
};
MUSTER_FIELDS(WaitingTasks, name, count, reason)

struct RunningTasks {
  std::string name;
  std::int64_t count = 0;
};
MUSTER_FIELDS(RunningTasks, name, count)

struct Actor {
  std::string name;
  std::string state;
  std::string node;
  int restarts = 0;
  std::string reason;
};
MUSTER_FIELDS(Actor, name, state, node, restarts, reason)

struct Retry {
  double time = 0;
  std::string name;
  int attempt = 0;
  std::string failed_node;
  std::string node;
  std::string reason;
};
MUSTER_FIELDS(Retry, time, name, attempt, failed_node, node, reason)

struct ClusterTasks {
  std::string cluster;
  WorkerCounts workers;
  std::vector<WaitingTasks> waiting;
  std::vector<RunningTasks> running;
  std::vector<Actor> actors;
  std::vector<Retry> retries;  // Oldest first.
  std::int64_t retries_total = 0;
};
MUSTER_FIELDS(ClusterTasks, cluster, workers, waiting, running, actors, retries, retries_total)

struct Tasks {
  std::vector<ClusterTasks> clusters;
};
MUSTER_FIELDS(Tasks, clusters)

}  // namespace muster::service::api
