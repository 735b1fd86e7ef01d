// The options of a deployment. Files and the decorator share this one table.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>

#include "spec/logging.h"
#include "spec/parse.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

constexpr int kMaxCount = 1'000'000'000;
constexpr std::string_view kCountIsIdle =
    "has no effect while the code autoscales; to fix the count, also set 'autoscaling_config' to "
    "null";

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

void ReadOverloadStatus(const Field& field, int& status) {
  Integer(status, -kMaxCount, kMaxCount)(field);
  if (status != 429 && status != 503) field.Expected("503 or 429");
}

// The header counts whole seconds.
void ReadRetryAfter(const Field& field, std::optional<int>& seconds) {
  if (const auto exact = field.AsNumber(0, kMaxSeconds)) {
    seconds = static_cast<int>(std::ceil(*exact));
  }
}

void ReadBackpressure(const Field& field, Backpressure& backpressure) {
  field.ReadKeys({
      {"status_code", With(ReadOverloadStatus, backpressure.status_code)},
      {"retry_after_s", With(ReadRetryAfter, backpressure.retry_after_s)},
  });
}

void ReadHeaderName(const Field& field, std::string& name) {
  Name(name)(field);
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (!std::ranges::all_of(name, fits)) field.Expected("a header's name, such as 'X-Session-Id'");
}

void ReadDecoratorOptions(const Field& field, JsonText& options) {
  const auto check = [&](const Field& all, const Field& latest) {
    RefuseCountBesideAutoscaling(latest);
    if (const auto count = FixedCount(latest);
        count && !latest.Find("autoscaling_config") && Autoscales(all)) {
      count->Warn(kCountIsIdle);
    }
    CheckCodeOptions(all);
    options = ToJsonText(all.value());
  };
  std::vector<Field> parts;
  if (field.value().kind == Kind::kList) {
    field.ForEachItem("the options", [&](const Field& part) { parts.push_back(part); });
  }
  if (parts.size() == 2) {
    check(parts.front(), parts.back());
  } else {
    check(field, field);
  }
}

std::vector<Key> OwnKeys(Deployment& deployment) {
  auto& [launch, tuning, policy] = deployment;
  return {
      {"name", Name(launch.deployment)},
      {"command", With(ReadCommand, launch.command)},
      {"health_check_path", With(ReadHealthCheckPath, launch.health_check_path)},

      {"user_config", With(ReadUserConfig, tuning.user_config), Use::kTakesNull},
      {"max_ongoing_requests", Integer(tuning.max_ongoing_requests, 1, kMaxCount), Use::kTakesNull,
       "max_concurrent_queries"},
      {"health_check_period_s", Seconds(tuning.health_check_period, kMillisecond)},
      {"health_check_timeout_s", Seconds(tuning.health_check_timeout, kMillisecond)},
      {"startup_timeout_s", Seconds(tuning.startup_timeout, kMillisecond)},
      {"graceful_shutdown_timeout_s", Seconds(tuning.graceful_shutdown_timeout, 0)},
      {"exclusive_ranks", Boolean(tuning.exclusive_ranks)},

      {"max_queued_requests", With(ReadMaxQueued, policy.max_queued_requests)},
      {"backpressure_config", With(ReadBackpressure, policy.backpressure)},
      {"session_header", With(ReadHeaderName, policy.session_header), Use::kClearable},
      {"idempotent", Boolean(policy.idempotent)},
      {"max_constructor_retry_count", Integer(policy.max_constructor_retry_count, 1, kMaxCount)},
      {"rolling_update_percentage", Number(policy.rolling_update_percentage, 0.00001, 1)},
      {"retry_placement", OneOf(policy.retry_placement, {{"other_node", RetryPlacement::kOtherNode},
                                                         {"any", RetryPlacement::kAny}})},

      {"graceful_shutdown_wait_loop_s",
       Both(Seconds(policy.graceful_shutdown_wait_loop, 0),
            NoEffect("a replica stops as soon as its requests end", {"2"}))},
      {"version", NoEffect("Muster tells versions apart by their config and code")},
      {"logging_config", InnerLogging(tuning.logging_config)},

      {"deployment_actors", Unsupported("deployment actors")},
      {"request_router_config", ReadRouter},

      Misplaced("route_prefix", "to the application"),
  };
}

}  // namespace

void ReadDeployment(const Field& field, Source source, Deployment& deployment) {
  deployment.launch.resources["CPU"] = kResourceUnit;
  std::vector<Key> keys = OwnKeys(deployment);
  std::ranges::move(PlacementKeys(deployment.launch), std::back_inserter(keys));
  std::ranges::move(ScalingKeys(deployment.policy), std::back_inserter(keys));
  if (!field.ReadKeys(keys)) return;
  SettlePlacement(field, source, deployment.launch);
  SettleScaling(field, source, deployment);
}

void CheckCodeOptions(const Field& field) {
  Deployment unused;
  ReadDeployment(field, Source::kCode, unused);
  RefuseCommandKeys(field);
}

void RefuseCommandKeys(const Field& deployment) {
  for (const std::string_view key : {"command", "health_check_path"}) {
    if (const auto entry = deployment.Find(key)) {
      entry->Error("is only for a command: an application in a config file, with no 'import_path'");
    }
  }
}

void Overlay(const Field& lower, const Field& upper) {
  const auto config = upper.Find("autoscaling_config");
  if (config && config->value().kind == Kind::kNull && !FixedCount(lower)) {
    lower.value().Erase("num_replicas");
  }
  if (const auto count = FixedCount(upper); count && !config && Autoscales(lower)) {
    count->Warn(kCountIsIdle);
    upper.value().Erase("num_replicas");
  }
  for (const Value& entry : upper.value().children) {
    lower.value().Erase(entry.key);
    lower.value().children.push_back(entry);
  }
}

Checked<JsonText> ParseDeploymentOptions(std::string_view text) {
  return Parse(text, "", "the options", ReadDecoratorOptions);
}

}  // namespace muster::spec
