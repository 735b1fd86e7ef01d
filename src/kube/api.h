// Requests to the Kubernetes API and its replies, as plain values. client.h sends them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "base/time.h"

namespace muster::kube {

using Json = nlohmann::json;

struct Kind {
  std::string_view api_version;
  std::string_view name;
  std::string_view plural;
  bool namespaced = true;
};

inline constexpr std::string_view kRbacVersion = "rbac.authorization.k8s.io/v1";

inline constexpr Kind kClusterRole{kRbacVersion, "ClusterRole", "clusterroles", false};
inline constexpr Kind kClusterRoleBinding{kRbacVersion, "ClusterRoleBinding", "clusterrolebindings",
                                          false};
inline constexpr Kind kConfigMap{"v1", "ConfigMap", "configmaps"};
inline constexpr Kind kDeployment{"apps/v1", "Deployment", "deployments"};
inline constexpr Kind kDisruptionBudget{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"};
inline constexpr Kind kEvent{"v1", "Event", "events"};
inline constexpr Kind kLease{"coordination.k8s.io/v1", "Lease", "leases"};
inline constexpr Kind kMusterService{"muster.dev/v1", "MusterService", "musterservices"};
inline constexpr Kind kNamespace{"v1", "Namespace", "namespaces", false};
inline constexpr Kind kNode{"v1", "Node", "nodes", false};
inline constexpr Kind kPod{"v1", "Pod", "pods"};
inline constexpr Kind kRoleBinding{kRbacVersion, "RoleBinding", "rolebindings"};
inline constexpr Kind kSecret{"v1", "Secret", "secrets"};
inline constexpr Kind kService{"v1", "Service", "services"};
inline constexpr Kind kServiceAccount{"v1", "ServiceAccount", "serviceaccounts"};

struct Request {
  std::string method = "GET";
  std::string target;
  std::string content_type = "application/json";
  std::string accept = "application/json";
  std::string body;
  Duration timeout = std::chrono::seconds(10);  // For all tries together, from its first.
};

struct Reply {
  int status = 0;  // 0 if none came, in which case a write may or may not have happened.
  std::string body;
  std::string reason;   // Of a failure, the server's word: "AlreadyExists", "Conflict".
  std::string message;  // Of a failure, the server's sentence, or why no reply came.
  Duration retry_after{};

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] bool missing() const { return status == 404; }
  // The name is taken, a version or a precondition is out of date, or a quota was contended.
  [[nodiscard]] bool conflict() const { return status == 409; }
  // Of all conflicts, only this one shows that the object of a create is there.
  [[nodiscard]] bool name_taken() const { return conflict() && reason == "AlreadyExists"; }

  // Unless ok(), throws Error: "cannot ACTION: MESSAGE".
  void Check(std::string_view action) const;
  // Throws Error unless ok().
  [[nodiscard]] Json Object() const;
};

struct Selector {
  std::string labels;  // "muster.dev/service=a,muster.dev/role=replica".
  std::string fields;  // "metadata.name=a".
};

struct DeleteOptions {
  std::string uid;      // If given, only the object that has it.
  std::string version;  // If given, only at this resourceVersion.
  std::optional<Duration> grace;
};

// The objects of one kind in one namespace. With no namespace, lists and watches span them all.
// Bodies get their apiVersion and kind from here.
struct Collection {
  Kind kind;
  std::string space;

  // `subresource`, here and below, is "status" or the like.
  [[nodiscard]] Request Get(std::string_view name, std::string_view subresource = {}) const;
  [[nodiscard]] Request Create(Json object) const;
  // Conditional, if the object has metadata.resourceVersion.
  [[nodiscard]] Request Update(Json object, std::string_view subresource = {}) const;
  // A JSON merge patch. Conditional, if it has metadata.resourceVersion or metadata.uid.
  [[nodiscard]] Request Patch(std::string_view name, const Json& patch,
                              std::string_view subresource = {}) const;
  // Server-side apply, which takes over the fields that it names.
  [[nodiscard]] Request Apply(Json object, std::string_view subresource = {}) const;
  // Dependants follow in the background.
  [[nodiscard]] Request Delete(std::string_view name, const DeleteOptions& options = {}) const;

  // One page. `next` is the last page's metadata.continue.
  [[nodiscard]] Request List(const Selector& selector, std::string_view next = {}) const;
  // The changes after `version`. The server ends the stream after `span`.
  [[nodiscard]] Request Changes(const Selector& selector, std::string_view version,
                                Duration span) const;
};

// Makes a read return objects with nothing but their metadata.
[[nodiscard]] Request MetadataOnly(Request request);

// The string at a JSON pointer, such as "/status/podIP", or else an empty one.
[[nodiscard]] std::string TextAt(const Json& object, const std::string& pointer);
[[nodiscard]] std::string NameOf(const Json& object);
[[nodiscard]] std::string NamespaceOf(const Json& object);
[[nodiscard]] std::string UidOf(const Json& object);
[[nodiscard]] std::string VersionOf(const Json& object);
[[nodiscard]] std::string LabelOf(const Json& object, std::string_view key);
[[nodiscard]] std::string AnnotationOf(const Json& object, std::string_view key);

// "2025-01-02T03:04:05Z", and the same with six decimals, which Leases need.
[[nodiscard]] std::string Timestamp(Time time);
[[nodiscard]] std::string MicroTimestamp(Time time);

// As Secrets and ConfigMaps' binaryData hold bytes. Decoding throws Error.
[[nodiscard]] std::string ToBase64(std::string_view bytes);
[[nodiscard]] std::string FromBase64(std::string_view text);

}  // namespace muster::kube
