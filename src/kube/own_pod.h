// The Pods of Muster's own processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/names.h"

namespace muster::kube {

// An operator is told these, beside the variables of protocol/pod.h.
inline constexpr const char* kServiceVariable = "MUSTER_SERVICE_NAME";
inline constexpr const char* kImageVariable = "MUSTER_IMAGE";
// And finds the control API's token in this file.
inline constexpr const char* kTokenFolder = "/var/run/muster/token";
inline constexpr const char* kTokenFile = "/var/run/muster/token/token";

struct OwnPod {
  std::string image;
  std::vector<std::string> arguments;  // Of `muster`.
  Labels labels;
  std::string account;      // If empty, the Pod has no API credentials.
  std::string keys_secret;  // If given, mounted at pod::kKeys.
  std::string bootstrap;    // If given, the value of pod::kBootstrapVariable.
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> secrets;  // More Secrets to mount, by folder.
  std::map<std::string, int> ports;            // By name.
  std::string cpu = "20m";                     // Requests. There are no limits.
  std::string memory = "32Mi";
  Duration grace = std::chrono::seconds(30);
};

inline constexpr int kUnprivilegedUser = 65532;

// For a container's `env`: the variables that give its Pod's name, address and node.
[[nodiscard]] Json IdentityVariables();

// For a container's `env` or `args`, where Kubernetes would expand $(NAME).
[[nodiscard]] std::string Unexpanded(std::string_view text);

// A Pod template with one container, "muster", which meets the `restricted` Pod Security Standard.
// Only pod::kTools and /tmp can be written. The Pod leaves a dead node within seconds.
[[nodiscard]] Json PodTemplate(const OwnPod& pod);

// A Deployment of such Pods, which selects them by their labels. An update starts a new Pod before
// it stops an old one.
[[nodiscard]] Json OwnDeployment(std::string_view name, const OwnPod& pod, int replicas,
                                 const std::optional<Owner>& owner);

}  // namespace muster::kube
