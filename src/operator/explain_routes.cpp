#include "operator/explain_routes.h"

#include "operator/api_requests.h"
#include "operator/explanation.h"

namespace muster::service {
namespace {

api::ClusterTasks TasksOf(const ClusterId& cluster, const protocol::TaskSummary& summary) {
  api::ClusterTasks tasks{.cluster = cluster,
                          .workers = {summary.busy_workers, summary.idle_workers},
                          .retries_total = summary.retries_total};
  for (const auto& [name, count, reason] : summary.waiting)
    tasks.waiting.push_back({name, count, reason});
  for (const protocol::TaskCount& running : summary.running)
    tasks.running.push_back({running.name, running.count});
  for (const protocol::ActorSummary& actor : summary.actors) {
    tasks.actors.push_back({actor.name, actor.state, actor.node, actor.restarts, actor.reason});
  }
  for (const protocol::TaskRetry& retry : summary.retries) {
    tasks.retries.push_back({ToSeconds(retry.time.time_since_epoch()), retry.name, retry.attempt,
                             retry.failed_node, retry.node, retry.reason});
  }
  return tasks;
}

void RespondWithExplanation(Call& call, const ServiceStatus& status) {
  try {
    call.respond(JsonResponse(api::Encode(ExplanationOf(status, call.query["name"]))));
  } catch (const Refusal& refusal) {
    call.respond(ResponseTo(refusal));
  }
}

void RespondWithTasks(const Call& call, const ServiceStatus& status) {
  api::Tasks body;
  for (const ClusterOverview& cluster : status.overview.clusters) {
    body.clusters.push_back(TasksOf(cluster.id, status.ReportOf(cluster.id).status->tasks));
  }
  call.respond(JsonResponse(api::Encode(body)));
}

template <typename Respond>
Route StatusRoute(Supervisor& supervisor, const char* path, Respond respond) {
  return {"GET", MusterPath(path), [&supervisor, respond](Call call) {
            supervisor.RequestStatus(std::bind_front(respond, std::move(call)));
          }};
}

}  // namespace

Route ExplainRoute(Supervisor& supervisor) {
  return StatusRoute(supervisor, "/explain", RespondWithExplanation);
}

Route TasksRoute(Supervisor& supervisor) {
  return StatusRoute(supervisor, "/tasks", RespondWithTasks);
}

}  // namespace muster::service
