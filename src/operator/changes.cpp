#include "operator/changes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "operator/refusal.h"

namespace muster::service {
namespace {

using spec::Submission;
using AppsByName = std::map<std::string, Submission>;

AppsByName ByName(const std::vector<Submission>& apps) {
  AppsByName by_name;
  for (const Submission& app : apps) by_name.emplace(app.config.name, app);
  return by_name;
}

std::vector<Submission> InOrder(const AppsByName& by_name) {
  std::vector<Submission> apps;
  apps.reserve(by_name.size());
  for (const auto& [name, app] : by_name) apps.push_back(app);
  return apps;
}

// Leaves out when it was submitted, and from which lines of which file.
Submission Essence(Submission app) {
  app.revision = 0;
  app.submitted_at = {};
  app.config.origin.clear();
  for (auto& deployment : app.config.deployments) deployment.origin.clear();
  return app;
}

struct Occasion {
  std::int64_t revision = 0;
  Time now;
  bool declarative = true;
  bool restart = false;
};

Submission Submit(const Intake& intake, const AppsByName& before, const Occasion& occasion) {
  Submission app{.config = intake.config,
                 .code = intake.code,
                 .declarative = occasion.declarative,
                 .revision = occasion.revision,
                 .submitted_at = occasion.now,
                 .problem = intake.problem};
  app.code.restarts = 0;
  if (const auto found = before.find(app.config.name); found != before.end()) {
    const Submission& earlier = found->second;
    app.code.restarts = earlier.code.restarts + (occasion.restart ? 1 : 0);
    if (Essence(app) == Essence(earlier)) app.submitted_at = earlier.submitted_at;
  }
  return app;
}

// Requires: `others` has no application of that name.
void RequireFreePrefix(const spec::AppConfig& app, const AppsByName& others) {
  if (!app.route_prefix) return;
  for (const auto& [name, other] : others) {
    if (other.config.route_prefix != app.route_prefix) continue;
    throw Refusal(Refusal::Kind::kConflict,
                  fmt::format("application '{}' cannot have the route prefix '{}': application "
                              "'{}' has it. Choose another prefix, or delete that application",
                              app.name, *app.route_prefix, name));
  }
}

// All that the config says of one deployment.
auto ConfigOf(Submission app, const std::string& deployment) {
  if (app.declarative) app.code.restarts = 0;
  const auto& overrides = app.config.deployments;
  const auto found = std::ranges::find(overrides, deployment, &spec::DeploymentOverride::name);
  return std::tuple(app.code, app.config.external_scaler_enabled,
                    found == overrides.end() ? "{}" : found->options);
}

void SetApps(Intent& intent, const AppsByName& after) {
  const AppsByName before = ByName(intent.apps);
  std::erase_if(intent.scales, [&](const protocol::Scale& scale) {
    return !after.contains(scale.app) || ConfigOf(after.at(scale.app), scale.deployment) !=
                                             ConfigOf(before.at(scale.app), scale.deployment);
  });
  intent.apps = InOrder(after);
}

const protocol::DeploymentStatus& FindDeployment(const protocol::ClusterStatus& status,
                                                 const protocol::Scale& scale) {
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

void RequireScalable(const AppsByName& apps, const protocol::DeploymentStatus& deployment,
                     const protocol::Scale& scale) {
  const auto refuse = [&](std::string_view cause) {
    throw Refusal(Refusal::Kind::kPrecondition,
                  fmt::format("deployment '{}' cannot be scaled: {}", scale.deployment, cause));
  };
  const auto app = apps.find(scale.app);
  if (app == apps.end() || deployment.trigger == protocol::Trigger::kDeleting) {
    refuse("it is being deleted");
  }
  if (!app->second.config.external_scaler_enabled) {
    refuse(fmt::format("application '{}' needs `external_scaler_enabled: true`", scale.app));
  }
  if (deployment.target.policy.autoscaling) refuse("it has an autoscaling_config");
}

}  // namespace

ServiceRecord WithConfig(ServiceRecord record, const ConfigChange& change, Time now) {
  const Occasion occasion{.revision = ++record.revision, .now = now, .restart = change.restart};
  const AppsByName before = ByName(record.intent.apps);

  AppsByName after = before;
  std::erase_if(after, [](const auto& entry) { return entry.second.declarative; });
  for (const Intake& app : change.apps) after.erase(app.config.name);
  for (const Intake& app : change.apps) {
    RequireFreePrefix(app.config, after);
    after.emplace(app.config.name, Submit(app, before, occasion));
  }
  SetApps(record.intent, after);
  if (record.intent.target_capacity != change.target_capacity) record.intent.scales.clear();
  record.intent.target_capacity = change.target_capacity;
  record.intent.submitted = change.submitted;

  spec::HttpOptions http = change.http;
  http.host = record.intent.http.host;
  http.port = record.intent.http.port;
  record.intent.http = http;
  return record;
}

ServiceRecord WithImperativeApp(ServiceRecord record, const Intake& app, Time now) {
  const Occasion occasion{
      .revision = ++record.revision, .now = now, .declarative = false, .restart = true};
  AppsByName apps = ByName(record.intent.apps);
  Submission submission = Submit(app, apps, occasion);
  apps.erase(app.config.name);
  RequireFreePrefix(app.config, apps);
  apps.emplace(app.config.name, std::move(submission));
  SetApps(record.intent, apps);
  return record;
}

ServiceRecord WithoutApp(ServiceRecord record, const std::string& name) {
  AppsByName apps = ByName(record.intent.apps);
  if (apps.erase(name) == 0) {
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no application '{}'", name));
  }
  SetApps(record.intent, apps);
  ++record.revision;
  return record;
}

ServiceRecord WithScale(ServiceRecord record, const protocol::ClusterStatus& status,
                        const protocol::Scale& scale) {
  const protocol::DeploymentStatus& deployment = FindDeployment(status, scale);
  RequireScalable(ByName(record.intent.apps), deployment, scale);
  if (const int size = deployment.target.launch.GangSize(); scale.replicas % size != 0) {
    throw Refusal(Refusal::Kind::kInvalid,
                  fmt::format("target_num_replicas ({}) must be a multiple of gang_size ({})",
                              scale.replicas, size));
  }
  std::erase_if(record.intent.scales, [&](const protocol::Scale& earlier) {
    return earlier.app == scale.app && earlier.deployment == scale.deployment;
  });
  record.intent.scales.push_back(scale);
  ++record.revision;
  return record;
}

std::set<std::string> CodeNamedBy(const ServiceRecord& record) {
  std::set<std::string> digests;
  for (const Submission& app : record.intent.apps) {
    digests.insert({app.code.working_dir, app.code.pickle});
  }
  digests.erase("");
  return digests;
}

}  // namespace muster::service
