// The options of a deployment. Files and the decorator share this one table.

#include <algorithm>

#include "spec/parse.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr int kMaxReplicas = 100'000;
constexpr int kMaxCount = 1'000'000'000;

void ReadNumReplicas(const Field& field, int& count) {
  if (field.value().text == "auto") {
    Refuse(field, "autoscaling ('auto')");
  } else {
    Integer(count, 1, kMaxReplicas)(field);
  }
}

void ReadMaxQueued(const Field& field, int& count) {
  Integer(count, -1, kMaxCount)(field);
  if (count == 0) field.Expected("at least 1, or -1 for no limit of its own");
}

void ReadUserConfig(const Field& field, std::optional<JsonText>& user_config) {
  if (field.value().kind != Kind::kNull) user_config = field.AsJson();
}

void ReadCommand(const Field& field, std::vector<std::string>& command) {
  const Value& value = field.value();
  if (value.kind != Kind::kList || value.children.empty()) {
    field.Expected("a list of a program and its arguments");
    return;
  }
  TextList(command)(field);
  if (!command.empty() && command.front().empty()) field.Error("must start with a program");
}

void ReadHealthCheckPath(const Field& field, std::string& path) {
  Name(path)(field);
  const bool fits_a_request = std::ranges::all_of(path, [](char c) { return c > ' ' && c <= '~'; });
  if (!path.empty() && (!path.starts_with('/') || !fits_a_request)) {
    field.Expected("a percent-encoded path that starts with '/'");
  }
}

void ReadCustomResources(const Field& field, Resources& resources) {
  field.ForEachEntry([&](const Field& entry) {
    const std::string& name = entry.value().key;
    if (name == "CPU" || name == "GPU" || name == "memory") {
      entry.Error("is not a custom resource; use 'num_cpus', 'num_gpus' or 'memory'");
    } else {
      Amount(resources, name)(entry);
    }
  });
}

void ReadActorOptions(const Field& field, Launch& launch) {
  field.ReadKeys({
      {"num_cpus", Amount(launch.resources, "CPU")},
      {"num_gpus", Amount(launch.resources, "GPU")},
      {"memory", Amount(launch.resources, "memory")},
      {"resources", With(ReadCustomResources, launch.resources)},
      {"runtime_env", With(ReadDeploymentEnvironment, launch.env_vars)},
      {"object_store_memory", NoEffect("Muster has no object store")},
      {"accelerator_type", Unsupported("choosing a type of accelerator")},
      {"label_selector", Unsupported("placement by label")},
      {"fallback_strategy", Unsupported("placement by label")},
      Misplaced("env_vars", "under 'runtime_env'"),
  });
}

void ReadRouter(const Field& field) {
  constexpr std::string_view kNoStats = "the gateway collects no routing statistics";
  field.ReadKeys({
      {"request_router_class",
       Unsupported("a custom request router",
                   {"ray.serve._private.request_router:PowerOfTwoChoicesRequestRouter"})},
      {"request_router_kwargs", Unsupported("a custom request router")},
      {"request_routing_stats_period_s", NoEffect(kNoStats, {"10"})},
      {"request_routing_stats_timeout_s", NoEffect(kNoStats, {"30"})},
  });
}

void ReadBackpressure(const Field& field) {
  field.ReadKeys({
      {"status_code", Unsupported("another overload status than 503", {"503"})},
      {"retry_after_s", Unsupported("a Retry-After header")},
  });
}

void ReadDecoratorOptions(const Field& field, JsonText& options) {
  Deployment unused;
  ReadPythonDeployment(field, unused);
  options = ToJsonText(field.value());
}

}  // namespace

void ReadDeployment(const Field& field, Deployment& deployment) {
  auto& [launch, tuning, policy] = deployment;
  launch.resources["CPU"] = kResourceUnit;
  field.ReadKeys({
      {"name", Name(launch.deployment)},
      {"command", With(ReadCommand, launch.command)},
      {"health_check_path", With(ReadHealthCheckPath, launch.health_check_path)},
      {"ray_actor_options", With(ReadActorOptions, launch)},
      {"max_replicas_per_node", Integer(launch.max_replicas_per_node, 1, 100)},

      {"user_config", With(ReadUserConfig, tuning.user_config), Use::kTakesNull},
      {"max_ongoing_requests", Integer(tuning.max_ongoing_requests, 1, kMaxCount), Use::kTakesNull,
       "max_concurrent_queries"},
      {"health_check_period_s", Seconds(tuning.health_check_period, kMillisecond)},
      {"health_check_timeout_s", Seconds(tuning.health_check_timeout, kMillisecond)},
      {"startup_timeout_s", Seconds(tuning.startup_timeout, kMillisecond)},
      {"graceful_shutdown_timeout_s", Seconds(tuning.graceful_shutdown_timeout, 0)},
      {"exclusive_ranks", Boolean(tuning.exclusive_ranks)},

      {"num_replicas", With(ReadNumReplicas, policy.num_replicas)},
      {"max_queued_requests", With(ReadMaxQueued, policy.max_queued_requests)},
      {"idempotent", Boolean(policy.idempotent)},
      {"max_constructor_retry_count", Integer(policy.max_constructor_retry_count, 1, kMaxCount)},
      {"rolling_update_percentage", Number(policy.rolling_update_percentage, 0.00001, 1)},

      {"graceful_shutdown_wait_loop_s",
       Both(Seconds(policy.graceful_shutdown_wait_loop, 0),
            NoEffect("a replica stops as soon as its requests end", {"2"}))},
      {"version", NoEffect("Muster tells versions apart by their config and code")},
      {"logging_config", InnerLogging()},

      {"autoscaling_config", Unsupported("autoscaling")},
      {"gang_scheduling_config", Unsupported("gang scheduling")},
      {"placement_group_bundles", Unsupported("a placement group")},
      {"placement_group_strategy", Unsupported("a placement group", {"PACK"})},
      {"placement_group_bundle_label_selector", Unsupported("a placement group")},
      {"deployment_actors", Unsupported("deployment actors")},
      {"request_router_config", ReadRouter},
      {"backpressure_config", ReadBackpressure},

      Misplaced("route_prefix", "to the application"),
      Misplaced("num_cpus", "under 'ray_actor_options'"),
      Misplaced("num_gpus", "under 'ray_actor_options'"),
      Misplaced("resources", "under 'ray_actor_options'"),
      Misplaced("runtime_env", "under 'ray_actor_options'"),
  });
}

void ReadPythonDeployment(const Field& field, Deployment& deployment) {
  ReadDeployment(field, deployment);
  RefuseCommandKeys(field);
}

void RefuseCommandKeys(const Field& deployment) {
  for (const std::string_view key : {"command", "health_check_path"}) {
    if (const auto entry = deployment.Find(key)) {
      entry->Error("is only for a command: an application in a config file, with no 'import_path'");
    }
  }
}

Checked<JsonText> ParseDeploymentOptions(std::string_view text) {
  return Parse(text, "", "the options", ReadDecoratorOptions);
}

}  // namespace muster::spec
