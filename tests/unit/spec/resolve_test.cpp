#include "spec/resolve.h"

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

TEST(ResolveTest, UnlistedDeploymentsRunWithTheDefaults) {
  const Submission submission = Submit(WithApp(""));
  const Release release = Valid(Resolve(submission, R"({"docs_path": "/docs", "deployments": [
      {"name": "Front", "options": {}}, {"name": "Back_1", "options": {"name": "Back"}}]})"));
  const auto plain = [&](const char* name) {
    return Deployment{
        .launch = {.deployment = name, .code = submission.code, .resources = {{"CPU", 10'000}}}};
  };
  EXPECT_THAT(release.deployments, ElementsAre(plain("Front"), plain("Back_1")));
  EXPECT_EQ(release.docs_path, "/docs");
}

TEST(ResolveTest, EveryOptionReachesItsField) {
  const Deployment deployment = Resolved("", R"({
      "num_replicas": 2, "max_queued_requests": 3, "idempotent": true,
      "max_constructor_retry_count": 4, "rolling_update_percentage": 0.5,
      "graceful_shutdown_wait_loop_s": 6, "user_config": "text", "max_ongoing_requests": 7,
      "health_check_period_s": 0.25, "health_check_timeout_s": 8, "startup_timeout_s": 9,
      "graceful_shutdown_timeout_s": 0, "exclusive_ranks": true, "max_replicas_per_node": 10,
      "retry_placement": "any",
      "ray_actor_options": {"num_cpus": 0, "num_gpus": 0.3333, "memory": 1e12,
                            "resources": {"disk": 2}, "runtime_env": {"env_vars": {"A": "b"}}}})");
  EXPECT_EQ(deployment.policy,
            (Policy{2, std::nullopt, 3, true, 4, 0.5, RetryPlacement::kAny, seconds(6)}));
  EXPECT_EQ(deployment.tuning,
            (Tuning{R"("text")", 7, milliseconds(250), seconds(8), seconds(9), seconds(0), true}));
  EXPECT_EQ(deployment.launch.max_replicas_per_node, 10);
  EXPECT_THAT(deployment.launch.env_vars, ElementsAre(Pair("A", "b")));
  EXPECT_THAT(deployment.launch.resources, ElementsAre(Pair("GPU", 3'333), Pair("disk", 20'000),
                                                       Pair("memory", 10'000'000'000'000'000)));
}

TEST(ResolveTest, TheFileWinsOverTheCodeKeyByKey) {
  const std::string_view code = R"({"num_replicas": 3, "max_concurrent_queries": 9})";
  EXPECT_EQ(Resolved("num_replicas: 4", code).policy.num_replicas, 4);
  EXPECT_EQ(Resolved("num_replicas: 4", code).tuning.max_ongoing_requests, 9);
  EXPECT_EQ(Resolved("max_ongoing_requests: 1", code).tuning.max_ongoing_requests, 1);
  EXPECT_EQ(Resolved("max_ongoing_requests: 1", code).policy.num_replicas, 3);
  EXPECT_EQ(Resolved("num_replicas: null", code).policy.num_replicas, 3);
}

TEST(ResolveTest, MappingsAreReplacedWhole) {
  const std::string_view code =
      R"({"ray_actor_options": {"num_cpus": 4, "num_gpus": 1}, "user_config": {"a": 1}})";
  EXPECT_THAT(Resolved("ray_actor_options: {memory: 1}", code).launch.resources,
              ElementsAre(Pair("CPU", 10'000), Pair("memory", 10'000)));
  EXPECT_EQ(Resolved("user_config: {b: 2.0}", code).tuning.user_config, R"({"b":2.0})");
  EXPECT_EQ(Resolved("user_config: null", code).tuning.user_config, std::nullopt);
}

TEST(ResolveTest, AnOverrideMustNameADeployment) {
  EXPECT_THAT(Resolve(Submit(WithApp("deployments: [{name: Embeder}]")),
                      R"({"deployments": [{"name": "Api"}, {"name": "Embedder"}]})")
                  .errors,
              ElementsAre("c.yaml:3: application 'default' has no deployment 'Embeder'; did you "
                          "mean 'Embedder'?"));
}

TEST(ResolveTest, UserConfigNeedsReconfigure) {
  const std::string cause =
      "deployment 'D' has a user_config, which needs a class with a 'reconfigure' method";
  EXPECT_THAT(ResolveD("user_config: {}", "{}", false).errors, ElementsAre("c.yaml:4: " + cause));
  EXPECT_THAT(ResolveD("", R"({"user_config": 0})", false).errors, ElementsAre(cause));
  EXPECT_THAT(ResolveD("user_config: null", R"({"user_config": 0})", false).errors, IsEmpty());
}

TEST(ResolveTest, ChecksTheOptionsOfTheCode) {
  EXPECT_THAT(ResolveD("", R"({"ray_actor_options": {"num_gpus": 2.5}})").errors,
              ElementsAre(HasSubstr("'num_gpus' must be a whole number")));
}

TEST(ResolveTest, RefusesADescriptionThatMakesNoSense) {
  for (const char* description :
       {"", "{", R"({"deployments": []})", R"({"deployments": [{"name": "A"}, {"name": "A"}]})"}) {
    const auto checked = Resolve(Submit(WithApp("")), description);
    EXPECT_FALSE(checked.value) << description;
    EXPECT_EQ(checked.errors.size(), 1) << description;
  }
}

TEST(ResolveTest, ACommandNeedsNoImport) {
  const Submission submission = Submit(R"yaml(applications:
- deployments: [{name: web, command: [serve, "$(PORT)"], health_check_path: /up}])yaml");
  EXPECT_FALSE(NeedsImport(submission.code));
  EXPECT_TRUE(NeedsImport({.pickle = "digest"}));
  EXPECT_EQ(Valid(Resolve(submission, "")).deployments.at(0).launch,
            (Launch{.deployment = "web",
                    .code = submission.code,
                    .command = {"serve", "$(PORT)"},
                    .health_check_path = "/up",
                    .resources = {{"CPU", 10'000}}}));
}

}  // namespace
}  // namespace muster::spec
