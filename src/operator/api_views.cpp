#include "operator/api_views.h"

namespace muster::service {
namespace {

template <typename T>
std::optional<T> IfSet(const T& value) {
  return value == T{} ? std::nullopt : std::optional(value);
}

api::Replica ViewOf(const protocol::ReplicaStatus& replica) {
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

api::Deployment ViewOf(const protocol::DeploymentStatus& deployment) {
  api::Deployment view{.status = RayName(deployment.state),
                       .status_trigger = RayName(deployment.trigger),
                       .message = deployment.message,
                       .target_num_replicas = deployment.target_replicas,
                       .load = deployment.load};
  for (const auto& replica : deployment.replicas) view.replicas.push_back(ViewOf(replica));
  return view;
}

api::Application ViewOf(const protocol::AppStatus& app) {
  api::Application view{.status = RayName(app.state),
                        .message = app.message,
                        .route_prefix = app.submission.config.route_prefix,
                        .source = SourceOf(app.submission),
                        .last_deployed_time_s = service::ViewOf(app.submission.submitted_at)};
  for (const auto& deployment : app.deployments) {
    view.deployments.emplace(deployment.target.launch.deployment, ViewOf(deployment));
  }
  return view;
}

std::string NameOf(Severity severity) {
  if (severity == Severity::kError) return "error";
  return severity == Severity::kWarning ? "warning" : "info";
}

}  // namespace

api::Status ViewOf(const ServiceStatus& status) {
  api::Status view{.cluster = status.cluster.cluster,
                   .term = status.cluster.term,
                   .revision = status.cluster.revision,
                   .operator_pid = status.operator_pid,
                   .controller_pid = status.controller_pid,
                   .gateway_pid = status.gateway_pid,
                   .http = {.host = status.http.host, .port = status.http.port},
                   .target_capacity = status.cluster.capacity,
                   .state_dir = status.state_dir};
  for (const auto& app : status.cluster.apps) {
    view.applications.emplace(app.submission.config.name, ViewOf(app));
  }
  return view;
}

api::Event ViewOf(const protocol::Event& event) {
  return {.time = ViewOf(event.time),
          .severity = NameOf(event.severity),
          .kind = event.kind,
          .app = event.app,
          .message = event.message};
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
