// How many replicas a deployment has: `num_replicas` and `autoscaling_config`.

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr int kAutoMaxReplicas = 100;
constexpr double kMinRatio = 0.000'001;
constexpr double kMaxRatio = 1'000'000'000;

bool IsAuto(const Field& options) {
  const Value* count = options.value().Find("num_replicas");
  return count != nullptr && count->text == "auto";
}

void ReadNumReplicas(const Field& field, int& count) {
  if (field.value().text == "auto") return;
  if (field.value().kind == Kind::kString && !ParseNumber(field.value().text)) {
    field.Expected("a whole number or 'auto'");
  } else {
    Integer(count, 1, kMaxReplicas)(field);
  }
}

void ReadAggregation(const Field& field, Aggregation& aggregation) {
  for (char& c : field.value().text) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  OneOf(aggregation,
        {{"mean", Aggregation::kMean}, {"max", Aggregation::kMax}, {"min", Aggregation::kMin}})(
      field);
}

bool IsDefaultPolicy(std::string path) {
  std::ranges::replace(path, ':', '.');
  return path.empty() || path == "ray.serve.autoscaling_policy.default_autoscaling_policy" ||
         path == "ray.serve.autoscaling_policy.replica_queue_length_autoscaling_policy";
}

void ReadPolicyArguments(const Field& field, JsonText& kwargs) {
  if (field.value().kind != Kind::kMap) return field.Expected("a mapping");
  kwargs = field.AsJson().value_or(kwargs);
}

void ReadAutoscaling(const Field& field, std::optional<Autoscaling>& target) {
  Autoscaling& config = target.emplace();
  const auto ratio = [](double& number) { return Number(number, kMinRatio, kMaxRatio); };
  double both_factors = 1;
  field.ReadKeys({
      {"min_replicas", Integer(config.min_replicas, 0, kMaxReplicas)},
      {"max_replicas", Integer(config.max_replicas, 1, kMaxReplicas)},
      {"initial_replicas",
       [&](const Field& count) { config.initial_replicas = count.AsInteger(0, kMaxReplicas); }},
      {"target_ongoing_requests", ratio(config.target_ongoing_requests), Use::kOptional,
       "target_num_ongoing_requests_per_replica"},
      {"upscale_delay_s", Seconds(config.upscale_delay, 0)},
      {"downscale_delay_s", Seconds(config.downscale_delay, 0)},
      {"downscale_to_zero_delay_s",
       [&](const Field& delay) { Seconds(config.downscale_to_zero_delay.emplace(), 0)(delay); }},
      {"upscaling_factor", ratio(config.upscaling_factor), Use::kOptional,
       "upscale_smoothing_factor"},
      {"downscaling_factor", ratio(config.downscaling_factor), Use::kOptional,
       "downscale_smoothing_factor"},
      {"smoothing_factor", ratio(both_factors)},
      {"metrics_interval_s", Seconds(config.metrics_interval, kMillisecond)},
      {"look_back_period_s", Seconds(config.look_back_period, kMillisecond)},
      {"aggregation_function", With(ReadAggregation, config.aggregation)},
      {"policy", With(ReadScalingPolicy, config.policy)},
      Misplaced("max_ongoing_requests", "beside 'autoscaling_config'"),
  });
  if (const auto former = field.Find("smoothing_factor"); former && both_factors != 1) {
    former->Warn("is the former name of 'upscaling_factor' and 'downscaling_factor'");
    if (!field.Find("upscaling_factor")) config.upscaling_factor = both_factors;
    if (!field.Find("downscaling_factor")) config.downscaling_factor = both_factors;
  }
}

void CheckWholeGangs(const std::optional<Field>& field, int count, int gang_size) {
  if (!field || field->value().faulty || count % gang_size == 0) return;
  const int above = count + gang_size - count % gang_size;
  field->Error(fmt::format("({}) must be a multiple of gang_size ({}), such as {}", count,
                           gang_size, above));
}

// A bound of autoscaling, as written or by default.
struct Bound {
  std::optional<Field> field;
  std::string_view name;
  int count;
  bool known;
};

void CheckOrder(const Bound& low, const Bound& high) {
  if (!low.known || !high.known || low.count <= high.count) return;
  const auto report = [](const Bound& bound, std::string_view relation, const Bound& other) {
    if (!bound.field) return;
    bound.field->Error(fmt::format("({}) must be {} than or equal to {} ({}{})", bound.count,
                                   relation, other.name, other.count,
                                   other.field ? "" : " by default"));
  };
  if (high.field) {
    report(high, "greater", low);
  } else {
    report(low, "less", high);
  }
}

void SettleBounds(const Field& options, Source source, int gang_size, Autoscaling& config) {
  const auto section = options.FindSet("autoscaling_config");
  const auto settle = [&](std::string_view name, int& count, int by_default) {
    const auto field = section ? section->Find(name) : std::nullopt;
    if (!field) count = by_default;
    CheckWholeGangs(field, count, gang_size);
    return Bound{field, name, count, field ? !field->value().faulty : source != Source::kOverride};
  };
  const int most_gangs = IsAuto(options) ? std::max(1, kAutoMaxReplicas / gang_size) : 1;
  const Bound min = settle("min_replicas", config.min_replicas, gang_size);
  const Bound max = settle("max_replicas", config.max_replicas, most_gangs * gang_size);
  CheckOrder(min, max);
  if (!config.initial_replicas) return;
  const Bound initial = settle("initial_replicas", *config.initial_replicas, 0);
  CheckOrder(min, initial);
  CheckOrder(initial, max);
}

}  // namespace

void ReadScalingPolicy(const Field& field, std::optional<ScalingPolicy>& target) {
  ScalingPolicy policy;
  field.ReadKeys({
      {"policy_function", With(ReadImportPath, policy.function)},
      {"policy_kwargs", With(ReadPolicyArguments, policy.kwargs)},
  });
  if (!IsDefaultPolicy(policy.function)) {
    target = std::move(policy);
  } else if (policy.kwargs != "{}" && !field.Find("policy_function")) {
    field.Error("needs a 'policy_function' to pass its 'policy_kwargs' to");
  }
}

std::vector<Key> ScalingKeys(Policy& policy) {
  return {
      {"num_replicas", With(ReadNumReplicas, policy.num_replicas)},
      {"autoscaling_config", With(ReadAutoscaling, policy.autoscaling), Use::kClearable},
      Misplaced("min_replicas", "under 'autoscaling_config'"),
      Misplaced("max_replicas", "under 'autoscaling_config'"),
      Misplaced("target_ongoing_requests", "under 'autoscaling_config'"),
  };
}

void SettleScaling(const Field& options, Source source, Deployment& deployment) {
  Policy& policy = deployment.policy;
  const int gang_size = deployment.launch.GangSize();
  if (IsAuto(options) && !policy.autoscaling) policy.autoscaling.emplace();
  if (policy.autoscaling) {
    if (policy.autoscaling->policy && !deployment.launch.command.empty()) {
      options.Find("autoscaling_config")->Error(kPolicyNeedsPython);
    }
    SettleBounds(options, source, gang_size, *policy.autoscaling);
    policy.num_replicas = gang_size;  // So that a count that has no effect changes nothing.
  } else if (const auto count = options.Find("num_replicas")) {
    CheckWholeGangs(count, policy.num_replicas, gang_size);
  } else if (const auto gang = options.Find("gang_scheduling_config");
             gang && gang_size > 1 && source == Source::kAll) {
    gang->Error(
        fmt::format("needs 'num_replicas', which is 1 by default and must be a multiple "
                    "of gang_size ({})",
                    gang_size));
  }
}

bool Autoscales(const Field& options) {
  return IsAuto(options) || options.FindSet("autoscaling_config").has_value();
}

std::optional<Field> FixedCount(const Field& options) {
  return IsAuto(options) ? std::nullopt : options.FindSet("num_replicas");
}

void RefuseCountBesideAutoscaling(const Field& options) {
  if (const auto count = FixedCount(options); count && options.FindSet("autoscaling_config")) {
    count->Error(
        "is not allowed when autoscaling_config is provided; leave it out, or write 'auto'");
  }
}

}  // namespace muster::spec
