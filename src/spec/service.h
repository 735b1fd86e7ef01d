// What a whole file says: the applications, and how the clusters that run them are replaced.
#pragma once

#include <optional>
#include <vector>

#include "spec/model.h"
#include "spec/pods.h"

namespace muster::spec {

enum class UpgradeType { kNewCluster, kIncremental, kNone };
MUSTER_VALUES(UpgradeType, kNewCluster, kIncremental, kNone)

// RayService's `upgradeStrategy`. The numbers matter only to an incremental upgrade.
struct UpgradeStrategy {
  UpgradeType type = UpgradeType::kNewCluster;
  int max_surge_percent = 100;  // 1 to 100.
  int step_size_percent = 100;  // 1 to `max_surge_percent`.
  Duration interval = std::chrono::seconds(30);

  bool operator==(const UpgradeStrategy&) const = default;
};
MUSTER_FIELDS(UpgradeStrategy, type, max_surge_percent, step_size_percent, interval)

// A change takes effect at once, and replaces nothing. An absent threshold is switched off.
struct ServiceOptions {
  // serviceUnhealthySecondThreshold.
  std::optional<Duration> app_unhealthy_limit = std::chrono::seconds(900);
  // deploymentUnhealthySecondThreshold.
  std::optional<Duration> controller_unreachable_limit = std::chrono::seconds(300);
  int max_failover_attempts = 3;
  Duration failover_pause = std::chrono::seconds(60);  // After the first attempt. It doubles.
  UpgradeStrategy upgrade;
  Duration deletion_delay = std::chrono::seconds(60);  // rayClusterDeletionDelaySeconds.
  bool suspend = false;
  FrontDoor front_door;  // Only on Kubernetes.

  bool operator==(const ServiceOptions&) const = default;
};
MUSTER_FIELDS(ServiceOptions, app_unhealthy_limit, controller_unreachable_limit,
              max_failover_attempts, failover_pause, upgrade, deletion_delay, suspend, front_door)

// RayService's `rayClusterConfig`. A cluster keeps the one that it was made with.
struct ClusterConfig {
  EnvVars env_vars;          // The container's `env`. It lies under each application's own.
  JsonText identity = "{}";  // All of it that calls for a new cluster when it changes.
  PodConfig pods;  // Only on Kubernetes. What is not in `identity` reaches a running cluster.

  bool operator==(const ClusterConfig&) const = default;
};
MUSTER_FIELDS(ClusterConfig, env_vars, identity, pods)

struct ServeConfig {
  std::vector<AppConfig> applications;
  HttpOptions http;
  std::optional<double> target_capacity;  // 0 to 100.
  ServiceOptions service;
  ClusterConfig cluster;
  // The keys that were set beside `applications`, with a manifest's under `service`.
  JsonText submitted = "{}";
};

}  // namespace muster::spec
