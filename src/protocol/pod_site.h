// What a process learns of its own Pod from the environment.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace muster::protocol {

namespace pod {
inline constexpr int kReadinessPort = 8269;  // A gateway's. Any GET gets 200 while it is ready.
}

struct PodSite {
  // Lets several stand-ins for Pods share a machine: each has its files under this folder, and
  // listens only on its own address.
  static constexpr const char* kRootVariable = "MUSTER_POD_ROOT";

  // Throws Error outside a Pod that Muster made.
  static PodSite FromEnvironment();

  // Where one of the paths of protocol/pod.h is.
  [[nodiscard]] std::filesystem::path Path(std::string_view path) const;

  // pod::kControlKey or pod::kReplicaKey. The second throws Error if it is not mounted.
  [[nodiscard]] std::filesystem::path KeyFile(std::string_view which) const;
  [[nodiscard]] std::string Key(std::string_view which) const;

  // Where to listen so that `kubectl port-forward`, which dials the Pod's loopback, gets through.
  [[nodiscard]] std::string AnyHost() const;

  std::string name;
  std::string ip;
  std::string node;
  std::string bootstrap;  // Encoded.
  std::string root;
};

}  // namespace muster::protocol
