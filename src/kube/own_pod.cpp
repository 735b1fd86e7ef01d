#include "kube/own_pod.h"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "protocol/pod.h"

namespace muster::kube {
namespace {

constexpr int kSecondsOnADeadNode = 5;

Json VariablesOf(const OwnPod& pod) {
  Json variables = IdentityVariables();
  auto values = pod.variables;
  if (!pod.bootstrap.empty()) values[protocol::pod::kBootstrapVariable] = pod.bootstrap;
  for (const auto& [name, value] : values) {
    variables.push_back({{"name", name}, {"value", Unexpanded(value)}});
  }
  return variables;
}

Json ContainerOf(const OwnPod& pod) {
  Json container{{"name", "muster"},
                 {"image", pod.image},
                 {"command", Json::array({protocol::pod::kProgram})},
                 {"env", VariablesOf(pod)},
                 {"resources", {{"requests", {{"cpu", pod.cpu}, {"memory", pod.memory}}}}},
                 {"terminationMessagePolicy", "FallbackToLogsOnError"},
                 {"securityContext",
                  {{"allowPrivilegeEscalation", false},
                   {"readOnlyRootFilesystem", true},
                   {"capabilities", {{"drop", Json::array({"ALL"})}}}}}};
  for (const std::string& argument : pod.arguments) {
    container["args"].push_back(Unexpanded(argument));
  }
  for (const auto& [name, port] : pod.ports) {
    container["ports"].push_back({{"name", name}, {"containerPort", port}, {"protocol", "TCP"}});
  }
  return container;
}

void AddVolumes(const OwnPod& pod, Json& spec) {
  const auto mount = [&](const std::string& name, const std::string& folder, Json volume) {
    volume["name"] = name;
    spec["volumes"].push_back(std::move(volume));
    spec["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", folder}});
  };
  mount("muster", protocol::pod::kTools, {{"emptyDir", Json::object()}});
  mount("tmp", "/tmp", {{"emptyDir", Json::object()}});
  auto secrets = pod.secrets;
  if (!pod.keys_secret.empty()) secrets[protocol::pod::kKeys] = pod.keys_secret;
  int count = 0;
  for (const auto& [folder, secret] : secrets) {
    mount("secret-" + std::to_string(count++), folder, {{"secret", {{"secretName", secret}}}});
  }
}

}  // namespace

Json IdentityVariables() {
  Json variables = Json::array();
  for (const auto& [name, field] : {std::pair{protocol::pod::kNameVariable, "metadata.name"},
                                    std::pair{protocol::pod::kIpVariable, "status.podIP"},
                                    std::pair{protocol::pod::kNodeVariable, "spec.nodeName"}}) {
    variables.push_back({{"name", name}, {"valueFrom", {{"fieldRef", {{"fieldPath", field}}}}}});
  }
  return variables;
}

std::string Unexpanded(std::string_view text) {
  return boost::replace_all_copy(std::string(text), "$", "$$");
}

Json PodTemplate(const OwnPod& pod) {
  Json spec{
      {"containers", Json::array({ContainerOf(pod)})},
      {"automountServiceAccountToken", !pod.account.empty()},
      {"enableServiceLinks", false},
      {"nodeSelector", {{"kubernetes.io/os", "linux"}}},
      {"terminationGracePeriodSeconds", std::chrono::ceil<std::chrono::seconds>(pod.grace).count()},
      {"securityContext",
       {{"runAsNonRoot", true},
        {"runAsUser", kUnprivilegedUser},
        {"runAsGroup", kUnprivilegedUser},
        {"seccompProfile", {{"type", "RuntimeDefault"}}}}}};
  if (!pod.account.empty()) spec["serviceAccountName"] = pod.account;
  for (const char* taint : {"node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"}) {
    spec["tolerations"].push_back({{"key", taint},
                                   {"operator", "Exists"},
                                   {"effect", "NoExecute"},
                                   {"tolerationSeconds", kSecondsOnADeadNode}});
  }
  AddVolumes(pod, spec);
  // An emptyDir would otherwise keep Cluster Autoscaler from ever removing the node.
  const Json annotations{{"cluster-autoscaler.kubernetes.io/safe-to-evict", "true"}};
  return {{"metadata", {{"labels", pod.labels}, {"annotations", annotations}}}, {"spec", spec}};
}

Json OwnDeployment(std::string_view name, const OwnPod& pod, int replicas,
                   const std::optional<Owner>& owner) {
  return {
      {"metadata", Metadata(name, pod.labels, owner)},
      {"spec",
       {{"replicas", replicas},
        {"revisionHistoryLimit", 2},
        {"selector", {{"matchLabels", pod.labels}}},
        {"strategy",
         {{"type", "RollingUpdate"}, {"rollingUpdate", {{"maxSurge", 1}, {"maxUnavailable", 0}}}}},
        {"template", PodTemplate(pod)}}}};
}

}  // namespace muster::kube
