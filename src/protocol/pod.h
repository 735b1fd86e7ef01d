// What Muster's processes find in their Pods, and what they say only there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "protocol/runner.h"
#include "spec/pods.h"

namespace muster::protocol {

namespace pod {

inline constexpr int kHttpPort = 8000;
inline constexpr int kHandlePort = 8001;  // A gateway's, for handle calls.
inline constexpr int kGrpcPort = 9000;
inline constexpr int kControlApiPort = 8265;
inline constexpr int kLinkPort = 8266;    // Where a gateway, a controller or a runner is dialled.
inline constexpr int kDriverPort = 8267;  // A controller's.

// Every Pod has these variables. The first holds one of the bootstraps below.
inline constexpr const char* kBootstrapVariable = "MUSTER_BOOTSTRAP";
inline constexpr const char* kNameVariable = "MUSTER_POD_NAME";
inline constexpr const char* kIpVariable = "MUSTER_POD_IP";
inline constexpr const char* kNodeVariable = "MUSTER_NODE";

// In Muster's image. `muster-runner install` copies the runner and the SDK to kTools.
inline constexpr const char* kProgram = "/opt/muster/bin/muster";
inline constexpr const char* kRunnerProgram = "/opt/muster/bin/muster-runner";
inline constexpr const char* kSdk = "/opt/muster/python";

// An emptyDir in every Pod. A replica's gets bin/muster-runner and python/, and each keeps its
// files under kState.
inline constexpr const char* kTools = "/muster";
inline constexpr const char* kInstalledRunner = "/muster/bin/muster-runner";
inline constexpr const char* kState = "/muster/state";

// The service's keys. Users' Pods get only the second, which opens runners' links, the port for
// drivers and the one for handle calls. The first opens gateways' and controllers' links.
inline constexpr const char* kKeys = "/var/run/muster/keys";
inline constexpr const char* kControlKey = "control";
inline constexpr const char* kReplicaKey = "replicas";

// Holds DIGEST/0, DIGEST/1 and so on: the chunks of each pickle and snapshot, packed.
inline constexpr const char* kCode = "/var/run/muster/code";

// The node's cache, if there is one.
inline constexpr const char* kCache = "/var/cache/muster";

// The names that links are known by. A gateway's and a runner's is that of its Pod.
inline std::string ControllerLinkName(const ClusterId& cluster) { return "controller-" + cluster; }

}  // namespace pod

// For `muster-runner pod`.
struct PodRunnerBootstrap {
  ClusterId cluster;
  int port = 0;        // For the user's server.
  int guard_port = 0;  // See Seat.
  bool has_gpus = false;
  bool has_cache = false;
  std::string drivers;  // "HOST:PORT", as in RunnerBootstrap.
  std::string handles;
  Duration rank_lease{};
};
MUSTER_FIELDS(PodRunnerBootstrap, cluster, port, guard_port, has_gpus, has_cache, drivers, handles,
              rank_lease)

// For `muster pod-gateway`.
struct PodGatewayBootstrap {
  Duration drain_window{};
  Duration drain_overtime{};  // By how much requests that keep coming may prolong the window.
};
MUSTER_FIELDS(PodGatewayBootstrap, drain_window, drain_overtime)

// For `muster pod-controller`. The cluster's scope already exists in the store.
struct PodControllerBootstrap {
  std::string service;
  ClusterId cluster;
  std::string image;  // Muster's own.
  spec::PodConfig pods;
  std::string drivers;  // The addresses of two Services, for the runners.
  std::string handles;
  std::string pull_policy;  // These two are for Muster's image, and may be empty.
  std::vector<std::string> pull_secrets;
};
MUSTER_FIELDS(PodControllerBootstrap, service, cluster, image, pods, drivers, handles, pull_policy,
              pull_secrets)

// A runner with `exclusive_ranks` asks often. It launches nothing before the first grant, and has
// killed its process by `rank_lease` after it sent the last question that was granted. The
// controller counts from the grant, so no delay on the way can make the two overlap.
struct RankLeaseAsked {
  static constexpr std::string_view kType = "rank_lease_asked";
  std::int64_t serial = 0;
};
MUSTER_FIELDS(RankLeaseAsked, serial)

struct RankLeaseGranted {
  static constexpr std::string_view kType = "rank_lease_granted";
  std::int64_t serial = 0;
};
MUSTER_FIELDS(RankLeaseGranted, serial)

// A runner in a Pod speaks these.
using ToRunner = std::variant<Orders, RankLeaseGranted>;
using FromRunner = std::variant<Report, RankLeaseAsked>;

}  // namespace muster::protocol
