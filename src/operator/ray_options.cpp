#include "operator/ray_options.h"

#include <boost/algorithm/string/case_conv.hpp>

#include "base/json.h"
#include "operator/api_views.h"

namespace muster::service {
namespace {

using nlohmann::json;

std::string RayName(spec::Strategy strategy) {
  return boost::to_upper_copy(json(strategy).get<std::string>());
}

json LabelSelector(const spec::Selector& selector) {
  json labels = json::object();
  for (const spec::LabelTerm& term : selector) labels[term.key] = spec::FormatValues(term);
  return labels;
}

json ActorOptions(const spec::Launch& launch) {
  static const std::map<std::string, std::string> kKeys = {
      {"CPU", "num_cpus"}, {"GPU", "num_gpus"}, {"memory", "memory"}};
  json options = {{"num_cpus", 0.0}};
  for (const auto& [name, amount] : ViewOf(launch.resources)) {
    const auto key = kKeys.find(name);
    (key != kKeys.end() ? options[key->second] : options["resources"][name]) = amount;
  }
  if (!launch.env_vars.empty()) options["runtime_env"]["env_vars"] = launch.env_vars;
  const spec::Placement& placement = launch.placement;
  if (!placement.accelerator_type.empty()) options["accelerator_type"] = placement.accelerator_type;
  if (!placement.label_selector.empty()) {
    options["label_selector"] = LabelSelector(placement.label_selector);
  }
  for (const spec::Selector& fallback : placement.fallbacks) {
    options["fallback_strategy"].push_back({{"label_selector", LabelSelector(fallback)}});
  }
  return options;
}

json AutoscalingConfig(const spec::Autoscaling& scaling) {
  return {{"min_replicas", scaling.min_replicas},
          {"initial_replicas", scaling.initial_replicas},
          {"max_replicas", scaling.max_replicas},
          {"target_ongoing_requests", scaling.target_ongoing_requests},
          {"metrics_interval_s", ToSeconds(scaling.metrics_interval)},
          {"look_back_period_s", ToSeconds(scaling.look_back_period)},
          {"upscaling_factor", scaling.upscaling_factor},
          {"downscaling_factor", scaling.downscaling_factor},
          {"upscale_delay_s", ToSeconds(scaling.upscale_delay)},
          {"downscale_delay_s", ToSeconds(scaling.downscale_delay)},
          {"downscale_to_zero_delay_s", SecondsOrNull(scaling.downscale_to_zero_delay)},
          {"aggregation_function", scaling.aggregation}};
}

// Ray knows no strict strategy for a gang and would refuse the whole reply, so the nearest is
// shown.
json GangConfig(const spec::GangConfig& gang) {
  using enum spec::Strategy;
  const bool spread = gang.strategy == kSpread || gang.strategy == kStrictSpread;
  return {{"gang_size", gang.size},
          {"gang_placement_strategy", RayName(spread ? kSpread : kPack)},
          {"runtime_failure_policy", "RESTART_GANG"}};
}

// Ray refuses a null for most of these, so what is not set is left out.
void AddPlacement(const spec::Launch& launch, json& config) {
  const spec::Placement& placement = launch.placement;
  if (launch.max_replicas_per_node > 0) {
    config["max_replicas_per_node"] = launch.max_replicas_per_node;
  }
  for (const spec::Resources& bundle : placement.bundles) {
    config["placement_group_bundles"].push_back(ViewOf(bundle));
  }
  for (const spec::Selector& selector : placement.bundle_selectors) {
    config["placement_group_bundle_label_selector"].push_back(LabelSelector(selector));
  }
  if (launch.gang) {
    config["gang_scheduling_config"] = GangConfig(*launch.gang);
  } else if (!placement.bundles.empty()) {
    config["placement_group_strategy"] = RayName(placement.strategy);
  }
}

}  // namespace

json DeploymentConfig(const spec::Deployment& deployment) {
  const auto& [launch, tuning, policy] = deployment;
  json config = {{"name", launch.deployment},
                 {"max_ongoing_requests", tuning.max_ongoing_requests},
                 {"max_queued_requests", policy.max_queued_requests},
                 {"user_config", json::parse(tuning.user_config.value_or("null"))},
                 {"graceful_shutdown_wait_loop_s", ToSeconds(policy.graceful_shutdown_wait_loop)},
                 {"graceful_shutdown_timeout_s", ToSeconds(tuning.graceful_shutdown_timeout)},
                 {"health_check_period_s", ToSeconds(tuning.health_check_period)},
                 {"health_check_timeout_s", ToSeconds(tuning.health_check_timeout)},
                 {"ray_actor_options", ActorOptions(launch)}};
  if (policy.autoscaling) {
    config["autoscaling_config"] = AutoscalingConfig(*policy.autoscaling);
  } else {
    config["num_replicas"] = policy.num_replicas;
  }
  if (policy.autoscaling && policy.autoscaling->policy) {
    config["autoscaling_config"]["policy"]["policy_function"] =
        policy.autoscaling->policy->function;
  }
  if (tuning.logging_config) config["logging_config"] = json::parse(*tuning.logging_config);
  AddPlacement(launch, config);
  return config;
}

json SecondsOrNull(const std::optional<Duration>& duration) {
  return duration ? json(ToSeconds(*duration)) : json(nullptr);
}

}  // namespace muster::service
