#include "manager/outfit.h"

#include "base/digest.h"
#include "kube/own_pod.h"
#include "manager/names.h"
#include "protocol/meters.h"
#include "protocol/pod.h"

namespace muster::manager {
namespace {

using kube::Json;

constexpr std::size_t kSecretBytes = 32;

Json OwnedMetadata(const Json& service, const std::string& name) {
  return kube::Metadata(name, kube::Names{kube::NameOf(service)}.LabelsOf(kube::role::kOperator),
                        kube::AsOwner(kube::kMusterService, service));
}

Json OperatorDeployment(const Json& service, const Json& manager_pod) {
  const kube::Names names{kube::NameOf(service)};
  const Json& manager = manager_pod.at("spec").at("containers").at(0);
  const std::string image = manager.at("image");
  Json deployment = kube::OwnDeployment(
      names.Operator(),
      {.image = image,
       .arguments = {"pod-operator"},
       .labels = names.LabelsOf(kube::role::kOperator),
       .account = names.Account(),
       .keys_secret = names.KeysSecret(),
       .variables = {{kube::kServiceVariable, names.service}, {kube::kImageVariable, image}},
       .secrets = {{kube::kTokenFolder, names.TokenSecret()}},
       .ports = {{"control", protocol::pod::kControlApiPort}, {"metrics", protocol::kMetricsPort}}},
      1, kube::AsOwner(kube::kMusterService, service));
  // An operator is ready only while it leads, so the old one must go first.
  deployment["spec"]["strategy"]["rollingUpdate"] = {{"maxSurge", 0}, {"maxUnavailable", 1}};

  Json& pod = deployment["spec"]["template"]["spec"];
  if (manager_pod["spec"].contains("imagePullSecrets")) {
    pod["imagePullSecrets"] = manager_pod["spec"]["imagePullSecrets"];
  }
  Json& container = pod["containers"][0];
  container["imagePullPolicy"] = manager.at("imagePullPolicy");
  container["readinessProbe"] = {
      {"httpGet", {{"path", "/api/muster/v1/health"}, {"port", "control"}}},
      {"periodSeconds", 1},
      {"timeoutSeconds", 5},
      {"failureThreshold", 5}};
  return deployment;
}

}  // namespace

std::vector<Piece> SecretsOf(const Json& service) {
  const kube::Names names{kube::NameOf(service)};
  const auto secret = [&](const std::string& name, std::initializer_list<const char*> keys) {
    Json object{{"metadata", OwnedMetadata(service, name)}};
    for (const char* key : keys) object["stringData"][key] = RandomHex(kSecretBytes);
    return Piece{kube::kSecret, std::move(object)};
  };
  return {secret(names.TokenSecret(), {kube::kTokenKey}),
          secret(names.KeysSecret(), {protocol::pod::kControlKey, protocol::pod::kReplicaKey})};
}

std::vector<Piece> OutfitOf(const Json& service, const Json& manager_pod) {
  const kube::Names names{kube::NameOf(service)};
  const Json account{{"metadata", OwnedMetadata(service, names.Account())}};
  Json binding = account;
  binding["roleRef"] = {
      {"apiGroup", "rbac.authorization.k8s.io"}, {"kind", "ClusterRole"}, {"name", kServiceRole}};
  binding["subjects"].push_back(SubjectOf(kube::NamespaceOf(service), names.service));
  return {{kube::kServiceAccount, account},
          {kube::kRoleBinding, binding},
          {kube::kDeployment, OperatorDeployment(service, manager_pod)}};
}

Json SubjectOf(const std::string& space, const std::string& service) {
  return {
      {"kind", "ServiceAccount"}, {"name", kube::Names{service}.Account()}, {"namespace", space}};
}

}  // namespace muster::manager
