#include "pod_operator/pod_routes.h"

#include <utility>

#include "base/json.h"
#include "operator/api_requests.h"
#include "operator/log_routes.h"
#include "pod_operator/pod_views.h"

namespace muster::service {
namespace {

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
  const auto key = [this](const Call& call) {
    call.respond(JsonResponse(Dump({{"key", parts_.replica_key}})));
  };
  return {
      {"GET", MusterPath("/tasks/key"), key},
      {"GET", MusterPath("/nodes"), std::bind_front(&PodRoutes::GetNodes, this)},
      LeftToKubectl("POST", "/nodes", "Add one to its cluster; `kubectl get nodes` lists them"),
      LeftToKubectl("DELETE", "/nodes/*", "Use `kubectl delete node {}`"),
      LeftToKubectl("POST", "/nodes/*/drain",
                    "Use `kubectl drain {} --ignore-daemonsets --delete-emptydir-data`"),
      LeftToKubectl("POST", "/nodes/*/undrain", "Use `kubectl uncordon {}`"),
  };
}

void PodRoutes::GetNodes(const Call& call) {
  RespondLater(reads_, call, [this, pods = parts_.census.pods()] {
    api::Nodes body;
    for (const kube::Json& node : client_.List(client_.In(kube::kNode), {})) {
      body.nodes.push_back(NodeViewOf(node, pods));
    }
    return api::Encode(body);
  });
}

}  // namespace muster::service
