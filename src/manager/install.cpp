#include "manager/install.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/json.h"
#include "kube/own_pod.h"
#include "manager/names.h"
#include "spec/findings.h"
#include "spec/yaml_writer.h"

namespace muster::manager {
namespace {

constexpr std::string_view kDefinition = R"(apiVersion: v1
kind: Namespace
metadata:
  name: '{space}'
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: musterservices.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: MusterService
    plural: musterservices
    singular: musterservice
    shortNames: [msvc]
    categories: [all]
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {{}}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Service Status
      type: string
      jsonPath: .status.serviceStatus
    - name: Num Serve Endpoints
      type: integer
      jsonPath: .status.numServeEndpoints
    - name: Replicas
      type: string
      jsonPath: .status.replicas
    - name: Cluster
      type: string
      jsonPath: .status.activeServiceStatus.rayClusterName
      priority: 1
    - name: Pending
      type: string
      jsonPath: .status.pendingServiceStatus.rayClusterName
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: Models and other applications that Muster serves behind one Service.
        type: object
        required: [spec]
        x-kubernetes-validations:
        - rule: >-
            self.metadata.name.size() <= {longest_name} &&
            self.metadata.name.matches('^[a-z][-a-z0-9]*$')
          message: {name_rule}
        properties:
          spec:
            description: >-
              As in a RayService. The service's operator checks it, and reports faults in the
              condition SpecRejected.
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: As in a RayService.
            type: object
            x-kubernetes-preserve-unknown-fields: true
)";

constexpr std::string_view kRoles = R"(---
# What a service's operator and controllers may do, in the service's namespace only.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {service_role}
rules:
- apiGroups: [muster.dev]
  resources: [musterservices]
  verbs: [get, list, watch, patch, update]
- apiGroups: [muster.dev]
  resources: [musterservices/status]
  verbs: [patch, update]
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list, watch, create, delete]
- apiGroups: ['']
  resources: [pods/log]
  verbs: [get]
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, create, patch, update, delete]
- apiGroups: ['']
  resources: [services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: ['']
  resources: [events]
  verbs: [list, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-node-reader
rules:
- apiGroups: ['']
  resources: [nodes]
  verbs: [get, list, watch]
---
# The manager keeps the services' accounts in its subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {node_readers}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-node-reader}}
---
# What the manager may do wherever it runs services. It cannot read Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {manager}
rules:
- apiGroups: [muster.dev]
  resources: [musterservices]
  verbs: [get, list, watch]
- apiGroups: ['']
  resources: [secrets, events]
  verbs: [create]
- apiGroups: ['']
  resources: [serviceaccounts]
  verbs: [get, list, watch, create, patch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  verbs: [get, list, watch, create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [{service_role}]
  verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {node_readers}
rules:
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames: [{node_readers}]
  verbs: [get, list, watch, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [muster-node-reader]
  verbs: [bind]
---
# The manager reads its own Pod for the image that operators get.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {manager}
  namespace: '{space}'
rules:
- apiGroups: ['']
  resources: [pods]
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {manager}
  namespace: '{space}'
)";

std::string Document(const kube::Kind& kind, kube::Json object) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.name;
  return "---\n" + spec::ToYaml(Dump(object));
}

// Gives the manager a role.
std::string Grant(const kube::Kind& binding, const std::string& name, const std::string& space,
                  std::string_view role_kind, const std::string& role) {
  kube::Json object{
      {"metadata", {{"name", name}}},
      {"roleRef",
       {{"apiGroup", "rbac.authorization.k8s.io"}, {"kind", role_kind}, {"name", role}}}};
  object["subjects"].push_back(
      {{"kind", "ServiceAccount"}, {"name", kManager}, {"namespace", space}});
  if (binding.namespaced) object["metadata"]["namespace"] = space;
  return Document(binding, std::move(object));
}

std::string Grants(const Installation& installation) {
  const std::string& space = installation.space;
  const kube::Kind& reach =
      installation.single_namespace ? kube::kRoleBinding : kube::kClusterRoleBinding;
  return Grant(kube::kRoleBinding, kManager, space, "Role", kManager) +
         Grant(reach, "muster-services-" + space, space, "ClusterRole", kManager) +
         Grant(kube::kClusterRoleBinding, "muster-manager-" + space, space, "ClusterRole",
               NodeReaders(space));
}

std::string ManagerDeployment(const Installation& installation) {
  kube::OwnPod pod{.image = installation.image,
                   .arguments = {"kube-manager"},
                   .labels = {{kube::kRoleLabel, "manager"}},
                   .account = kManager};
  if (installation.single_namespace) pod.arguments.emplace_back("--single-namespace");
  kube::Json deployment = kube::OwnDeployment(kManager, pod, 1, std::nullopt);
  deployment["metadata"]["namespace"] = installation.space;
  return Document(kube::kDeployment, std::move(deployment));
}

void CheckImage(const std::string& image) {
  if (image.empty() || !std::ranges::all_of(image, [](char c) { return c > ' ' && c <= '~'; })) {
    throw Error(fmt::format("{} is not an image, such as registry.example.com/name:1.0",
                            spec::Quote(image)));
  }
}

void CheckNamespace(const std::string& space) {
  if (space.empty() || space.size() > 63 || space.starts_with('-') || space.ends_with('-') ||
      space.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    throw Error(fmt::format(
        "{} is not a namespace: use at most 63 lower-case letters, digits and inner hyphens",
        spec::Quote(space)));
  }
}

}  // namespace

std::string InstallManifests(const Installation& installation) {
  CheckImage(installation.image);
  CheckNamespace(installation.space);
  const std::string& space = installation.space;
  return fmt::format(fmt::runtime(kDefinition), fmt::arg("space", space),
                     fmt::arg("longest_name", kube::kMaxServiceName),
                     fmt::arg("name_rule", *kube::ServiceNameProblem(""))) +
         fmt::format(fmt::runtime(kRoles), fmt::arg("space", space), fmt::arg("manager", kManager),
                     fmt::arg("service_role", kServiceRole),
                     fmt::arg("node_readers", NodeReaders(space))) +
         Grants(installation) + ManagerDeployment(installation);
}

}  // namespace muster::manager
