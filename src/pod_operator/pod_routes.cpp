#include "pod_operator/pod_routes.h"

#include <algorithm>
#include <climits>
#include <memory>
#include <utility>

#include "base/json.h"
#include "operator/api_requests.h"
#include "operator/log_routes.h"
#include "operator/url.h"
#include "pod_operator/pod_views.h"

namespace muster::service {
namespace {

struct PodLog {
  api::LogInfo info;
  std::string pod;
};

// The replicas whose Pods run.
std::vector<PodLog> ListPodLogs(const ServiceStatus& status, const PodsByName& pods) {
  std::map<std::string, std::string> pod_by_address;
  for (const auto& [name, pod] : pods) {
    if (pod.role == kube::role::kReplica && !pod.address.empty())
      pod_by_address[pod.address] = name;
  }
  std::vector<PodLog> logs;
  for (const auto& [cluster, report] : status.controllers) {
    for (const protocol::AppStatus& app : report.status->apps) {
      for (const protocol::DeploymentStatus& deployment : app.deployments) {
        for (const protocol::ReplicaStatus& replica : deployment.replicas) {
          const auto pod = pod_by_address.find(replica.host);
          if (pod == pod_by_address.end()) continue;
          logs.push_back({{.replica_id = replica.id,
                           .kind = "replica",
                           .app = app.submission.config.name,
                           .deployment = deployment.target.launch.deployment,
                           .rank = replica.rank,
                           .epoch = replica.epoch,
                           .end = "unknown",
                           .cluster = cluster},
                          pod->second});
        }
      }
    }
  }
  return logs;
}

Route LeftToKubectl(const char* method, const char* path, const char* advice) {
  const auto refuse = [advice](const Call& call) {
    throw Refusal(Refusal::Kind::kConflict,
                  "Kubernetes manages the nodes of this service. " +
                      fmt::format(fmt::runtime(advice), call.names.empty() ? "" : call.names[0]));
  };
  return {method, MusterPath(path), refuse, kMaxSmallBodyBytes};
}

}  // namespace

PodRoutes::PodRoutes(kube::Client& client, Parts parts)
    : parts_(std::move(parts)), client_(client.credentials()), reads_(client.loop()) {}

std::vector<Route> PodRoutes::Routes() {
  const auto events = [this](const Call& call) {
    const auto tail = call.query.find("tail");
    const std::size_t limit = tail == call.query.end() ? SIZE_MAX : ReadCount("tail", tail->second);
    call.respond(JsonResponse(api::Encode(api::Events{parts_.events.Latest(limit)})));
  };
  const auto key = [this](const Call& call) {
    call.respond(JsonResponse(Dump({{"key", parts_.replica_key}})));
  };
  return {
      {"GET", MusterPath("/events"), events},
      {"GET", MusterPath("/tasks/key"), key},
      {"GET", MusterPath("/logs"), std::bind_front(&PodRoutes::GetLogs, this)},
      {"GET", MusterPath("/logs/*"), std::bind_front(&PodRoutes::GetLogText, this)},
      {"GET", MusterPath("/nodes"), std::bind_front(&PodRoutes::GetNodes, this)},
      LeftToKubectl("POST", "/nodes", "Add one to its cluster; `kubectl get nodes` lists them"),
      LeftToKubectl("DELETE", "/nodes/*", "Use `kubectl delete node {}`"),
      LeftToKubectl("POST", "/nodes/*/drain",
                    "Use `kubectl drain {} --ignore-daemonsets --delete-emptydir-data`"),
      LeftToKubectl("POST", "/nodes/*/undrain", "Use `kubectl uncordon {}`"),
  };
}

void PodRoutes::GetNodes(const Call& call) {
  RespondLater(call, [this, pods = parts_.census.pods()] {
    api::Nodes body;
    for (const kube::Json& node : client_.List(client_.In(kube::kNode), {})) {
      body.nodes.push_back(NodeViewOf(node, pods));
    }
    return api::Encode(body);
  });
}

void PodRoutes::GetLogs(const Call& call) const {
  api::Logs body;
  for (PodLog& log : ListPodLogs(parts_.supervisor.LastStatus(), parts_.census.pods())) {
    if (IsAskedFor(log.info, call)) body.logs.push_back(std::move(log.info));
  }
  call.respond(JsonResponse(api::Encode(body)));
}

void PodRoutes::GetLogText(Call call) {
  const auto logs = ListPodLogs(parts_.supervisor.LastStatus(), parts_.census.pods());
  const auto log = std::ranges::find_if(
      logs, [&](const PodLog& known) { return known.info.replica_id == call.names[0]; });
  if (log == logs.end()) {
    throw Refusal(Refusal::Kind::kNotFound, "no such replica runs, and a log goes with its Pod");
  }
  kube::Request request = client_.In(kube::kPod).Get(log->pod, "log");
  request.target += fmt::format("?timestamps=true&limitBytes={}&container={}", kMaxPodLogBytes,
                                parts_.census.pods().at(log->pod).container);
  const std::string cursor = call.query["cursor"];
  if (!cursor.empty()) request.target += "&sinceTime=" + EncodeForUrl(cursor);
  // Even with no line asked for, the last one is needed for the cursor.
  const std::optional<std::size_t> tail = call.query.contains("tail")
                                              ? std::optional(ReadCount("tail", call.query["tail"]))
                                              : std::nullopt;
  if (tail)
    request.target += fmt::format("&tailLines={}", std::clamp<std::size_t>(*tail, 1, INT_MAX));
  RespondLater(call, [this, request, cursor, silent = tail == 0] {
    const kube::Reply reply = client_.Call(request);
    if (reply.missing()) throw Refusal(Refusal::Kind::kNotFound, reply.message);
    reply.Check("read the Pod's log");
    api::LogText piece = LogTextAfter(cursor, reply.body);
    if (silent) piece.text.clear();
    return api::Encode(piece);
  });
}

void PodRoutes::RespondLater(const Call& call, std::function<std::string()> read) {
  const auto body = std::make_shared<std::string>();
  const auto prepare = [body, read = std::move(read)](const std::stop_token&) {
    try {
      *body = read();
    } catch (const Refusal&) {
      throw;
    } catch (const Error& error) {
      throw Refusal(Refusal::Kind::kUnavailable, error.what());
    }
  };
  reads_.Add({prepare, [body, respond = call.respond](const std::optional<Refusal>& refusal) {
                respond(refusal ? ResponseTo(*refusal) : JsonResponse(std::move(*body)));
              }});
}

}  // namespace muster::service
