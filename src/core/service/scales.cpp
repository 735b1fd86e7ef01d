#include "service/scales.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "service/changes.h"
#include "service/refusal.h"
#include "service/targets.h"

namespace muster::service {
namespace {

using protocol::Scale;
using spec::Submission;

const Submission* FindApp(const std::vector<Submission>& apps, const std::string& name) {
  const auto found = std::ranges::find(apps, name, [](const auto& app) { return app.config.name; });
  return found == apps.end() ? nullptr : &*found;
}

// All that the config says of one deployment.
auto ConfigOf(const Submission& app, const std::string& deployment) {
  spec::Code code = app.code;
  if (app.declarative) code.restarts = 0;
  const auto& overrides = app.config.deployments;
  const auto found = std::ranges::find(overrides, deployment, &spec::DeploymentOverride::name);
  return std::tuple(code, app.config.external_scaler_enabled,
                    found == overrides.end() ? "{}" : found->options);
}

const protocol::DeploymentStatus& FindDeployment(const protocol::ClusterStatus& status,
                                                 const Scale& scale) {
  for (const protocol::AppStatus& app : status.apps) {
    if (app.submission.config.name != scale.app) continue;
    for (const protocol::DeploymentStatus& deployment : app.deployments) {
      if (deployment.target.launch.deployment == scale.deployment) return deployment;
    }
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("application '{}' has no deployment '{}'{}", scale.app,
                              scale.deployment, app.deployments.empty() ? " yet" : ""));
  }
  throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no application '{}'", scale.app));
}

Refusal CannotScale(const Scale& scale, std::string_view cause) {
  return {Refusal::Kind::kPrecondition,
          fmt::format("deployment '{}' cannot be scaled: {}", scale.deployment, cause)};
}

const Submission& RequireStaying(const Intent& intent, const protocol::DeploymentStatus& deployment,
                                 const Scale& scale) {
  const Submission* app = FindApp(intent.apps, scale.app);
  if (app == nullptr || deployment.trigger == protocol::Trigger::kDeleting) {
    throw CannotScale(scale, "it is being deleted");
  }
  return *app;
}

// `key` is what the request calls the count.
void RequireFixedCount(const protocol::DeploymentStatus& deployment, const Scale& scale,
                       std::string_view key) {
  if (deployment.target.policy.autoscaling) {
    throw CannotScale(
        scale, "it has an autoscaling_config; change `min_replicas` or `max_replicas` there");
  }
  if (const int size = deployment.target.launch.GangSize(); scale.replicas % size != 0) {
    throw Refusal(
        Refusal::Kind::kInvalid,
        fmt::format("{} ({}) must be a multiple of gang_size ({})", key, scale.replicas, size));
  }
}

void SetExternal(const Scale& scale, const std::vector<Submission>& apps,
                 std::vector<Scale>& scales) {
  const Submission* app = FindApp(apps, scale.app);
  if (app != nullptr && app->config.external_scaler_enabled) SetScale(scale, scales);
}

}  // namespace

void RequireResizable(const Intent& intent, const protocol::ClusterStatus& status,
                      const Scale& scale) {
  const protocol::DeploymentStatus& deployment = FindDeployment(status, scale);
  RequireStaying(intent, deployment, scale);
  RequireFixedCount(deployment, scale, "num_replicas");
}

void SetScale(const Scale& scale, std::vector<Scale>& scales) {
  std::erase_if(scales, [&](const Scale& earlier) {
    return earlier.app == scale.app && earlier.deployment == scale.deployment;
  });
  scales.push_back(scale);
}

void DropOutdatedScales(const Intent& before, Intent& after) {
  if (after.target_capacity != before.target_capacity) after.scales.clear();
  std::erase_if(after.scales, [&](const Scale& scale) {
    const Submission* was = FindApp(before.apps, scale.app);
    const Submission* is = FindApp(after.apps, scale.app);
    return was == nullptr || is == nullptr ||
           ConfigOf(*was, scale.deployment) != ConfigOf(*is, scale.deployment);
  });
}

ServiceRecord WithScale(ServiceRecord record, const protocol::ClusterStatus& status,
                        const Scale& scale) {
  const protocol::DeploymentStatus& deployment = FindDeployment(status, scale);
  if (!RequireStaying(record.intent, deployment, scale).config.external_scaler_enabled) {
    throw CannotScale(
        scale, fmt::format("application '{}' needs `external_scaler_enabled: true`", scale.app));
  }
  RequireFixedCount(deployment, scale, "target_num_replicas");
  SetExternal(scale, record.intent.apps, record.intent.scales);
  for (ClusterRecord& cluster : record.fleet.clusters) {
    if (MayStillServeKept(cluster)) SetExternal(scale, cluster.kept->apps, cluster.kept->scales);
  }
  ++record.revision;
  return record;
}

}  // namespace muster::service
