#include "operator/api_views.h"

#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"

namespace muster::service {
namespace {

template <typename T>
std::optional<T> IfSet(const T& value) {
  return value == T{} ? std::nullopt : std::optional(value);
}

api::Replica ReplicaView(const protocol::ReplicaStatus& replica) {
  return {.replica_id = replica.id,
          .state = RayName(replica.state),
          .rank = replica.rank,
          .node_rank = replica.node_rank,
          .local_rank = replica.local_rank,
          .epoch = replica.epoch,
          .node = IfSet(replica.node),
          .pid = IfSet(replica.pid),
          .port = IfSet(replica.port),
          .outdated = replica.outdated,
          .waiting = replica.waiting,
          .gang_id = IfSet(replica.gang_id),
          .gang_rank = replica.gang_id.empty() ? std::nullopt : std::optional(replica.gang_rank)};
}

api::Deployment DeploymentView(const protocol::DeploymentStatus& deployment) {
  api::Deployment view{.status = RayName(deployment.state),
                       .status_trigger = RayName(deployment.trigger),
                       .message = deployment.message,
                       .target_num_replicas = deployment.target_replicas,
                       .load = deployment.load};
  for (const auto& replica : deployment.replicas) view.replicas.push_back(ReplicaView(replica));
  return view;
}

api::Application ApplicationView(const protocol::AppStatus& app) {
  api::Application view{.status = RayName(app.state),
                        .message = app.message,
                        .route_prefix = app.submission.config.route_prefix,
                        .source = SourceOf(app.submission),
                        .last_deployed_time_s = ViewOf(app.submission.submitted_at)};
  for (const auto& deployment : app.deployments) {
    view.deployments.emplace(deployment.target.launch.deployment, DeploymentView(deployment));
  }
  return view;
}

template <typename Enum>
std::string NameOf(Enum value) {
  return ConstantToSnakeCase(boost::describe::enum_to_string(value, ""));
}

api::Cluster ClusterView(const ClusterOverview& cluster, const ServiceStatus& status) {
  const ControllerReport report = status.ReportOf(cluster.id);
  api::Cluster view{.id = cluster.id,
                    .role = NameOf(cluster.role),
                    .purpose = NameOf(cluster.purpose),
                    .created_time_s = ViewOf(cluster.created_at),
                    .has_latest_config = cluster.id == status.latest,
                    .ready = cluster.ready,
                    .traffic_percent = cluster.traffic_percent,
                    .capacity_percent = cluster.capacity_percent,
                    .message = cluster.message,
                    .controller_pid = report.pid,
                    .controller_error = report.error,
                    .term = report.status->term,
                    .revision = report.status->revision};
  for (const HealthTimer& timer : cluster.timers) {
    view.timers.push_back({.application = timer.app,
                           .elapsed_s = ToSeconds(timer.elapsed),
                           .limit_s = ToSeconds(timer.limit),
                           .paused = timer.paused});
  }
  for (const auto& app : report.status->apps) {
    view.applications.emplace(app.submission.config.name, ApplicationView(app));
  }
  return view;
}

api::Switch SwitchView(const Switch& change) {
  return {.time = ViewOf(change.time),
          .kind = NameOf(change.kind),
          .from = change.from,
          .to = change.to,
          .reason = change.reason};
}

api::HttpAddress AddressOf(const spec::HttpOptions& http) {
  return {.host = http.host,
          .port = http.port,
          .tls = http.tls.has_value(),
          .root_path = http.root_path,
          .grpc_port = http.grpc.servicers.empty() ? std::nullopt : std::optional(http.grpc.port)};
}

}  // namespace

api::Status ViewOf(const ServiceStatus& status) {
  const Overview& overview = status.overview;
  api::Status view{.cluster = status.active,
                   .revision = overview.revision,
                   .operator_pid = status.operator_pid,
                   .gateway_pid = status.gateway_pid,
                   .http = AddressOf(status.http),
                   .target_capacity = status.target_capacity,
                   .failover_attempts = overview.failover_attempts,
                   .max_failover_attempts = overview.max_failover_attempts,
                   .state_dir = status.state_dir,
                   .tasks_socket = status.tasks_socket,
                   .handles_socket = status.handles_socket,
                   .tasks_key_file = status.tasks_key_file,
                   .resource = status.resource};
  if (status.metrics) {
    view.metrics = api::MetricsAddress{status.metrics->host, status.metrics->port};
  }
  for (const ClusterOverview& entry : overview.clusters) {
    const api::Cluster& cluster = view.clusters.emplace_back(ClusterView(entry, status));
    if (cluster.id != status.active) continue;
    view.term = cluster.term;
    view.controller_pid = cluster.controller_pid;
    view.applications = cluster.applications;
  }
  for (const auto& [type, holds, reason, message] : overview.conditions) {
    view.conditions.push_back({type, holds, reason, message});
  }
  for (const Switch& change : overview.switches) view.switches.push_back(SwitchView(change));
  return view;
}

api::Revision ViewOf(const Revision& revision) {
  api::Revision view{
      .revision = revision.number, .time = ViewOf(revision.time), .cause = revision.cause};
  for (const auto& app : revision.intent.apps) view.applications.push_back(app.config.name);
  return view;
}

api::Event ViewOf(const protocol::Event& event) {
  return {.time = ViewOf(event.time),
          .severity = NameOf(event.severity),
          .kind = event.kind,
          .app = event.app,
          .message = event.message,
          .deployment = event.deployment,
          .ranks = event.ranks,
          .replica_id = event.replica_id,
          .replica_rank = event.replica_rank,
          .cause = event.cause,
          .out_of_memory = event.out_of_memory};
}

api::Node ViewOf(const engine::NodeState& state) {
  api::Node view{.name = state.node.name,
                 .resources = ViewOf(state.node.resources),
                 .used = ViewOf(state.booked),
                 .labels = state.node.labels,
                 .replicas = state.runners,
                 .draining = state.draining};
  if (state.drain_deadline) view.drain_deadline = ViewOf(*state.drain_deadline);
  return view;
}

std::map<std::string, double> ViewOf(const spec::Resources& resources) {
  std::map<std::string, double> view;
  for (const auto& [name, amount] : resources) {
    view.emplace(name, static_cast<double>(amount) / spec::kResourceUnit);
  }
  return view;
}

double ViewOf(Time time) { return ToSeconds(time.time_since_epoch()); }

std::string SourceOf(const spec::Submission& submission) {
  return submission.declarative ? "declarative" : "imperative";
}

}  // namespace muster::service
