// The bodies of the routes under /api/muster/v1/, for the server and the command line alike.
// They are public: a field may be added, but never renamed or removed. Times are seconds since
// 1970.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"

namespace muster::service::api {

inline constexpr std::string_view kRoot = "/api/muster/v1";

struct Replica {
  std::string replica_id;
  std::string state;
  int rank = 0;
  int node_rank = 0;
  int local_rank = 0;
  std::int64_t epoch = 0;
  std::optional<std::string> node;  // These three are null until it has them.
  std::optional<int> pid;
  std::optional<int> port;
  bool outdated = false;
  std::string waiting;
  std::optional<std::string> gang_id;  // These two are null outside a gang.
  std::optional<int> gang_rank;
};
MUSTER_FIELDS(Replica, replica_id, state, rank, node_rank, local_rank, epoch, node, pid, port,
              outdated, waiting, gang_id, gang_rank)

struct Deployment {
  std::string status;
  std::string status_trigger;
  std::string message;
  int target_num_replicas = 0;
  std::vector<Replica> replicas;
  std::optional<double> load;  // Null unless it autoscales.
};
MUSTER_FIELDS(Deployment, status, status_trigger, message, target_num_replicas, replicas, load)

struct Application {
  std::string status;
  std::string message;
  std::optional<std::string> route_prefix;
  std::string source;
  double last_deployed_time_s = 0;
  std::map<std::string, Deployment> deployments;
};
MUSTER_FIELDS(Application, status, message, route_prefix, source, last_deployed_time_s, deployments)

struct HttpAddress {
  std::string host;
  int port = 0;
  bool tls = false;
  std::string root_path;
  std::optional<int> grpc_port;
};
MUSTER_FIELDS(HttpAddress, host, port, tls, root_path, grpc_port)

struct MetricsAddress {
  std::string host;
  int port = 0;
};
MUSTER_FIELDS(MetricsAddress, host, port)

struct HealthTimer {
  std::optional<std::string> application;  // Null for the controller's.
  double elapsed_s = 0;
  double limit_s = 0;
  bool paused = false;
};
MUSTER_FIELDS(HealthTimer, application, elapsed_s, limit_s, paused)

struct Cluster {
  std::string id;
  std::string role;
  std::string purpose;
  double created_time_s = 0;
  bool has_latest_config = false;
  bool ready = false;
  int traffic_percent = 0;
  int capacity_percent = 0;
  std::string message;
  std::vector<HealthTimer> timers;
  std::optional<int> controller_pid;
  std::string controller_error;  // If set, the fields below are as the controller last gave them.
  std::int64_t term = 0;
  std::int64_t revision = 0;
  std::map<std::string, Application> applications;
};
MUSTER_FIELDS(Cluster, id, role, purpose, created_time_s, has_latest_config, ready, traffic_percent,
              capacity_percent, message, timers, controller_pid, controller_error, term, revision,
              applications)

struct Condition {
  std::string type;
  bool holds = false;
  std::string reason;
  std::string message;
};
MUSTER_FIELDS(Condition, type, holds, reason, message)

struct Switch {
  double time = 0;
  std::string kind;
  std::string from;
  std::string to;
  std::string reason;
};
MUSTER_FIELDS(Switch, time, kind, from, to, reason)

// `cluster`, `term`, `controller_pid`, `applications` and `tasks_socket` are the active cluster's.
struct Status {
  std::string cluster;
  std::int64_t term = 0;
  std::int64_t revision = 0;
  int operator_pid = 0;
  std::optional<int> controller_pid;
  std::optional<int> gateway_pid;
  HttpAddress http;
  std::optional<MetricsAddress> metrics;
  std::map<std::string, Application> applications;
  std::optional<double> target_capacity;
  std::vector<Cluster> clusters;
  std::vector<Condition> conditions;
  int failover_attempts = 0;
  int max_failover_attempts = 0;
  std::vector<Switch> switches;
  std::string state_dir;
  std::string tasks_socket;
  std::string handles_socket;
  std::string tasks_key_file;
  std::string resource;  // On Kubernetes, the MusterService as "NAMESPACE/NAME". Else empty.
};
MUSTER_FIELDS(Status, cluster, term, revision, operator_pid, controller_pid, gateway_pid, http,
              metrics, applications, target_capacity, clusters, conditions, failover_attempts,
              max_failover_attempts, switches, state_dir, tasks_socket, handles_socket,
              tasks_key_file, resource)

struct Revision {
  std::int64_t revision = 0;
  double time = 0;
  std::string cause;
  std::vector<std::string> applications;
};
MUSTER_FIELDS(Revision, revision, time, cause, applications)

struct History {
  std::vector<Revision> revisions;  // Oldest first. The last is in force.
};
MUSTER_FIELDS(History, revisions)

struct RollbackRequest {
  std::optional<std::int64_t> revision;
};
MUSTER_FIELDS(RollbackRequest, revision)

struct DeployRequest {
  std::string config;  // YAML or JSON.
  std::string source;  // Names it in messages.
  std::string folder;  // What a relative working_dir is relative to.
  bool restart = false;
  bool ray_alias = false;  // For all of its applications.
  std::vector<std::string>
      only;  // If any, just these of its applications, and nothing else, change.
};
MUSTER_FIELDS(DeployRequest, config, source, folder, restart, ray_alias, only)

struct RunRequest {
  std::string name = "default";
  std::optional<std::string> route_prefix = "/";
  std::string pickle;  // Base64.
  std::string app_dir;
  std::string python;
  bool external_scaler_enabled = false;
  std::string logging_config = "null";  // JSON.
};
MUSTER_FIELDS(RunRequest, name, route_prefix, pickle, app_dir, python, external_scaler_enabled,
              logging_config)

struct Acknowledgement {
  std::int64_t revision = 0;
  std::vector<std::string> warnings;
};
MUSTER_FIELDS(Acknowledgement, revision, warnings)

struct Event {
  double time = 0;
  std::string severity;
  std::string kind;
  std::string app;
  std::string message;
  std::string cluster;     // Empty if it concerns the whole service.
  std::string deployment;  // These three are empty if it concerns none in particular.
  std::vector<int> ranks;
  std::string replica_id;
  int replica_rank = 0;  // These three are of that replica's failure.
  std::string cause;
  bool out_of_memory = false;
};
MUSTER_FIELDS(Event, time, severity, kind, app, message, cluster, deployment, ranks, replica_id,
              replica_rank, cause, out_of_memory)

struct Events {
  std::vector<Event> events;
  std::string cursor;  // Where to read on.
  bool more = false;
};
MUSTER_FIELDS(Events, events, cursor, more)

struct LogExit {
  double time = 0;
  std::string reason;
  bool failed = false;
  bool out_of_memory = false;
};
MUSTER_FIELDS(LogExit, time, reason, failed, out_of_memory)

struct LogInfo {
  std::string replica_id;
  std::string kind;  // "replica", "import", "policy", "worker", or a gateway's "access".
  std::string app;
  std::string deployment;
  int rank = 0;
  std::int64_t epoch = 0;
  std::string end;  // The cursor of its end.
  std::string cluster;
  std::string node;
  double started_time_s = 0;
  std::optional<LogExit> exit;  // Null while it runs.
};
MUSTER_FIELDS(LogInfo, replica_id, kind, app, deployment, rank, epoch, end, cluster, node,
              started_time_s, exit)

struct Logs {
  std::vector<LogInfo> logs;
};
MUSTER_FIELDS(Logs, logs)

struct LogText {
  std::string text;
  std::string cursor;  // Where to read on.
  bool more = false;
  bool gap = false;  // The place that was asked for has been rotated away.
};
MUSTER_FIELDS(LogText, text, cursor, more, gap)

struct Node {
  std::string name;
  std::map<std::string, double> resources;
  std::map<std::string, double> used;
  std::map<std::string, std::string> labels;
  int replicas = 0;
  bool draining = false;
  std::optional<double> drain_deadline;
};
MUSTER_FIELDS(Node, name, resources, used, labels, replicas, draining, drain_deadline)

struct Nodes {
  std::vector<Node> nodes;
};
MUSTER_FIELDS(Nodes, nodes)

struct DrainRequest {
  std::optional<double> deadline_s;
};
MUSTER_FIELDS(DrainRequest, deadline_s)

template <typename Body>
std::string Encode(const Body& body);

// Throws Error if `text` is not of that shape. A request may have no unknown keys.
template <typename Body>
Body Decode(std::string_view text);

}  // namespace muster::service::api
