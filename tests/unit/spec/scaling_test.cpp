#include <utility>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"

namespace muster::spec {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

Autoscaling Scaling(std::string_view line, std::string_view code = "{}") {
  const auto config = Resolved(line, code).policy.autoscaling;
  if (!config) throw std::runtime_error("it does not autoscale");
  return *config;
}

std::pair<int, int> Bounds(std::string_view line, std::string_view code = "{}") {
  const Autoscaling config = Scaling(line, code);
  return {config.min_replicas, config.max_replicas};
}

TEST(ScalingTest, APolicyIsAnImportPathAndNeedsPython) {
  const std::string policy = "{policy_function: m.f, policy_kwargs: {n: 2}}";
  const ScalingPolicy expected{"m.f", R"({"n":2})"};
  EXPECT_EQ(Scaling("autoscaling_config: {policy: " + policy + "}").policy, expected);
  EXPECT_EQ(App(WithApp("autoscaling_policy: " + policy)).autoscaling_policy, expected);
  ExpectOneError(WithApp("autoscaling_policy: {policy_function: f}"), 3, "'module:attribute'");
  ExpectOneError(WithApp("autoscaling_policy: {policy_kwargs: {n: 2}}"), 3, "'policy_function'");
  const std::string command = "applications:\n- deployments:\n  - name: D\n    command: [x]\n";
  ExpectOneError(command + "    autoscaling_config: {policy: " + policy + "}", 5, "is a command");
  ExpectOneError(command + "  autoscaling_policy: " + policy, 5, "is a command");
}

TEST(ScalingTest, EveryKeyReachesItsField) {
  EXPECT_EQ(Scaling("", R"({autoscaling_config: {min_replicas: 0, max_replicas: 9,
      initial_replicas: 2, target_ongoing_requests: 0.5, upscale_delay_s: 0, downscale_delay_s: 3,
      downscale_to_zero_delay_s: 4, upscaling_factor: 5, downscaling_factor: 0.25,
      metrics_interval_s: 0.1, look_back_period_s: 6, aggregation_function: MAX,
      policy: {policy_function: "ray.serve.autoscaling_policy:default_autoscaling_policy"}}})"),
            (Autoscaling{0, 9, 2, 0.5, seconds(0), seconds(3), seconds(4), 5, 0.25,
                         milliseconds(100), seconds(6), Aggregation::kMax}));
  EXPECT_EQ(Valid(Config("{applications: [], target_capacity: 12.5}")).target_capacity, 12.5);
  ExpectOneError("{applications: [], target_capacity: 101}", 1, "from 0 to 100");
}

TEST(ScalingTest, FormerNamesStillWork) {
  const std::string line =
      "autoscaling_config: {target_num_ongoing_requests_per_replica: 7, smoothing_factor: 3, "
      "upscaling_factor: null, upscale_smoothing_factor: 2}";
  EXPECT_EQ(
      Scaling(line),
      (Autoscaling{.target_ongoing_requests = 7, .upscaling_factor = 2, .downscaling_factor = 3}));
  EXPECT_EQ(Config(WithDeployment(line)).warnings.size(), 3);
}

TEST(ScalingTest, DefaultBoundsAreWholeGangs) {
  const std::string_view three = "{gang_scheduling_config: {gang_size: 3}}";
  EXPECT_THAT(Bounds("num_replicas: auto"), Pair(1, 100));
  EXPECT_THAT(Bounds("num_replicas: auto", three), Pair(3, 99));
  EXPECT_THAT(Bounds("num_replicas: auto", "{gang_scheduling_config: {gang_size: 128}}"),
              Pair(128, 128));
  EXPECT_THAT(Bounds("autoscaling_config: {min_replicas: 0}", three), Pair(0, 3));
  EXPECT_THAT(Bounds("autoscaling_config: {min_replicas: 2}", "{num_replicas: auto}"),
              Pair(2, 100));
}

TEST(ScalingTest, RefusesBadCounts) {
  for (const auto [options, cause] : std::initializer_list<Case>{
           {"num_replicas: many", "a whole number or 'auto'"},
           {"num_replicas: 2, autoscaling_config: {}", "not allowed when autoscaling_config"},
           {"autoscaling_config: {min_replicas: 3, max_replicas: 2}",
            "'max_replicas' (2) must be greater than or equal to min_replicas (3)"},
           {"autoscaling_config: {initial_replicas: 3, max_replicas: 2}", "initial_replicas (3)"},
           {"autoscaling_config: {initial_replicas: 1, min_replicas: 2, max_replicas: 2}",
            "'initial_replicas' (1) must be greater"},
           {"autoscaling_config: {min_replicas: 3, max_replicas: 0}", "from 1 to 100000"},
           {"autoscaling_config: {target_ongoing_requests: 0}", "not '0'"},
           {"autoscaling_config: {aggregation_function: sum}", "mean, max or min"},
           {"gang_scheduling_config: {gang_size: 2}, autoscaling_config: {max_replicas: 5}",
            "'max_replicas' (5) must be a multiple of gang_size (2)"},
           {"gang_scheduling_config: {gang_size: 2}, num_replicas: 0", "from 1 to 100000"},
       }) {
    const std::string written = "{name: D, " + std::string(options) + "}";
    ExpectOneError(WithApp("deployments: [" + written + "]"), 3, cause);
    EXPECT_THAT(ParseDeploymentOptions(written).errors, ElementsAre(HasSubstr(std::string(cause))));
  }
}

TEST(ScalingTest, ACountAndAGangMayComeFromDifferentPlaces) {
  const std::string_view gang = "{gang_scheduling_config: {gang_size: 2}}";
  const auto not_whole = ElementsAre(HasSubstr("must be a multiple of gang_size (2)"));
  EXPECT_THAT(ParseDeploymentOptions(gang).errors, IsEmpty());
  EXPECT_EQ(Resolved("num_replicas: 4", gang).policy.num_replicas, 4);
  EXPECT_THAT(ResolveD("num_replicas: 3", gang).errors, not_whole);
  EXPECT_THAT(ResolveD("", gang).errors, not_whole);
  EXPECT_THAT(ResolveD("autoscaling_config: {max_replicas: 3}", gang).errors, not_whole);
  // A command has no code that could set the count.
  EXPECT_THAT(Errors("applications: [deployments: [{name: D, command: [x], "
                     "gang_scheduling_config: {gang_size: 2}}]]"),
              not_whole);
}

TEST(ScalingTest, OnlyANullEndsTheCodesAutoscaling) {
  for (const char* code : {"{num_replicas: auto}", "{autoscaling_config: {max_replicas: 100}}"}) {
    EXPECT_THAT(Bounds("num_replicas: 3", code), Pair(1, 100));
    EXPECT_THAT(ResolveD("num_replicas: 3", code).warnings,
                ElementsAre(HasSubstr("c.yaml:4: deployment 'D': 'num_replicas' has no effect")));
    EXPECT_EQ(Resolved("num_replicas: 3\n    autoscaling_config: null", code).policy,
              Policy{.num_replicas = 3});
    EXPECT_EQ(Resolved("autoscaling_config: null", code).policy, Policy{});
  }
  EXPECT_THAT(Bounds("autoscaling_config: {max_replicas: 4}", "{num_replicas: 9}"), Pair(1, 4));
}

TEST(ScalingTest, AnExternalScalerExcludesAutoscaling) {
  const std::string scaler = "external_scaler_enabled: true";
  ExpectOneError(WithApp(scaler + "\n  deployments: [{name: D, num_replicas: auto}]"), 4,
                 "cannot autoscale");
  EXPECT_THAT(
      Resolve(Submit(WithApp(scaler)), "deployments: [{name: D, options: {num_replicas: auto}}]")
          .errors,
      ElementsAre(HasSubstr("cannot autoscale")));
  EXPECT_TRUE(Valid(ParseImperativeApp(scaler)).external_scaler_enabled);
}

}  // namespace
}  // namespace muster::spec
