// The names, labels and owners of what Muster makes in Kubernetes.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "kube/api.h"

namespace muster::kube {

using Labels = std::map<std::string, std::string>;

inline constexpr const char* kServiceLabel = "muster.dev/service";
inline constexpr const char* kRoleLabel = "muster.dev/role";
inline constexpr const char* kClusterLabel = "muster.dev/cluster";
inline constexpr const char* kEpochLabel = "muster.dev/epoch";

namespace role {
inline constexpr const char* kOperator = "operator";
inline constexpr const char* kGateway = "gateway";
inline constexpr const char* kController = "controller";
inline constexpr const char* kReplica = "replica";
inline constexpr const char* kRecord = "record";
inline constexpr const char* kCode = "code";
}  // namespace role

// Of the Secret Names::TokenSecret.
inline constexpr const char* kTokenKey = "token";

// Leaves room for our suffixes in a Service's 63 characters. It is KubeRay's limit too.
inline constexpr std::size_t kMaxServiceName = 47;

// Why Services could not be named after a MusterService of this name, if they could not. The CRD
// refuses such names.
[[nodiscard]] std::optional<std::string> ServiceNameProblem(std::string_view name);

// Of one MusterService's objects.
struct Names {
  std::string service;

  [[nodiscard]] std::string Account() const { return service + "-muster"; }
  [[nodiscard]] std::string TokenSecret() const { return service + "-token"; }
  [[nodiscard]] std::string KeysSecret() const { return service + "-keys"; }
  [[nodiscard]] std::string Operator() const { return service + "-operator"; }  // And its Lease.
  [[nodiscard]] std::string Gateway() const { return service + "-gateway"; }
  [[nodiscard]] std::string ServeService() const { return service + "-serve-svc"; }
  [[nodiscard]] std::string HandlesService() const { return service + "-handles"; }
  [[nodiscard]] std::string ControlService() const { return service + "-control"; }
  // A cluster's Deployment, Service and Lease.
  [[nodiscard]] std::string Cluster(const ClusterId& id) const { return service + "-" + id; }
  // The ConfigMap that stands for a scope of the store. A cluster's scope is its id.
  [[nodiscard]] std::string Anchor(const std::string& scope) const { return service + "-" + scope; }

  // With the cluster's label, if one is given.
  [[nodiscard]] Labels LabelsOf(std::string_view role, const ClusterId& cluster = {}) const;
  [[nodiscard]] Selector Select(std::string_view role, const ClusterId& cluster = {}) const;
};

[[nodiscard]] Selector SelectLabels(const Labels& labels);
[[nodiscard]] Selector SelectName(std::string_view name);

// What Kubernetes deletes an object with.
struct Owner {
  Kind kind;
  std::string name;
  std::string uid;
};

[[nodiscard]] Owner AsOwner(const Kind& kind, const Json& object);

// An object's "metadata". The owner is its controller, as `kubectl drain` wants of a Pod.
[[nodiscard]] Json Metadata(std::string_view name, const Labels& labels,
                            const std::optional<Owner>& owner);

}  // namespace muster::kube
