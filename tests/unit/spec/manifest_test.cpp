#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"
#include "spec/cluster.h"
#include "spec/yaml_writer.h"

namespace muster::spec {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

constexpr std::string_view kManifest = R"yaml(apiVersion: v1
kind: ConfigMap
metadata: {name: notes}
---
apiVersion: ray.io/v1
kind: RayService
metadata: {name: shop}
spec:
  serviceUnhealthySecondThreshold: 1.5
  serveConfigV2: |  # The applications.

    target_capacity: 50
    applications:
      - name: shop
        import_path: shop:app
  upgradeStrategy:
    type: NewClusterWithIncrementalUpgrade
    clusterUpgradeOptions: {maxSurgePercent: 20, stepSizePercent: 5, intervalSeconds: 2}
  rayClusterConfig:
    rayVersion: "2.54.0"
    headGroupSpec:
      rayStartParams: {}
      template: {spec: {containers: [{name: head, env: [{name: ROLE, value: head}]}]}}
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        template:
          spec:
            containers:
              - name: worker
                image: shop:1
                env:
                  - {name: SIZE, value: 1.10}
                  - {name: MODEL, value: "m-$(SIZE) $$(SIZE) $(LATER)"}
                  - {name: LATER}
                  - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: hub}}}
---
)yaml";

std::string Edited(std::string_view from, std::string_view to) {
  std::string text(kManifest);
  return text.replace(text.find(from), from.size(), to);
}

ClusterConfig Cluster(std::string_view text) { return Valid(Config(text)).cluster; }

std::string WithService(std::string_view keys) {
  return "applications: []\nservice: {" + std::string(keys) + "}";
}

TEST(ManifestTest, MapsToAConfig) {
  const ServeConfig config = Valid(Config(kManifest));
  EXPECT_EQ(config.applications.at(0).origin, "c.yaml:15");
  EXPECT_EQ(config.target_capacity, 50);
  EXPECT_EQ(config.service,
            (ServiceOptions{.app_unhealthy_limit = milliseconds(1500),
                            .upgrade = {UpgradeType::kIncremental, 20, 5, seconds(2)}}));
  EXPECT_THAT(config.cluster.env_vars,
              ElementsAre(Pair("LATER", ""), Pair("MODEL", "m-1.10 $(SIZE) $(LATER)"),
                          Pair("SIZE", "1.10")));
}

TEST(ManifestTest, SaysWhatItSkipsAndIgnores) {
  EXPECT_THAT(Config(kManifest).warnings,
              ElementsAre(StartsWith("c.yaml:1: skipped the 'ConfigMap' named 'notes'"),
                          testing::EndsWith(
                              ": 'image', 'rayVersion', 'replicas', the 'env' of other containers"),
                          StartsWith("c.yaml:36: 'valueFrom' is not looked up, so 'KEY'")));
}

TEST(ManifestTest, TheHeadsVariablesStandInForTheWorkers) {
  EXPECT_THAT(Cluster(Edited("env:\n", "args:\n")).env_vars, ElementsAre(Pair("ROLE", "head")));
}

TEST(ManifestTest, ErrorsPointIntoTheFile) {
  ExpectOneError(Edited("shop:app", "shop"), 15, "'import_path' must be");
  ExpectOneError(Edited("shop:app", "a: b"), 15, "invalid YAML: mapping values");
  ExpectOneError(Edited("target_capacity: 50", "applications: []"), 13, "first set on line 12");
  ExpectOneError(Edited("target_capacity: 50", "service: {}"), 12, "belong under 'spec'");
  ExpectOneError(Edited("upgradeStrategy", "upgradeStrategi"), 16, "did you mean");
  ExpectOneError(Edited("{name: LATER}", "{value: a}"), 35, "a variable needs 'name'");
  ExpectOneError(Edited("ray.io/v1", "ray.io/v2"), 5, "must be ray.io/v1");
  ExpectOneError(Edited("RayService", "RayJob"), 1, "no RayService");
  ExpectOneError(std::string(kManifest) + "kind: RayService", 38, "a second RayService");
}

TEST(ManifestTest, TheConfigMayBeAnyKindOfStringOrAMapping) {
  const std::string head = "apiVersion: ray.io/v1\nkind: RayService\nspec:\n  serveConfigV2: ";
  EXPECT_EQ(App(head + R"("applications:\n- import_path: m:app\n")").origin, "c.yaml:4");
  EXPECT_EQ(App(head + "\n    applications:\n    - import_path: m:app").origin, "c.yaml:6");
  ExpectOneError(head + R"("applications:\n- a: b: c")", 4, "serveConfigV2:2: invalid YAML");
  ExpectOneError(head + "|\n", 4, "'serveConfigV2' must be a mapping");
  ExpectOneError(head, 3, "needs 'serveConfigV2'");
}

TEST(ManifestTest, MayBeAnItemOfAList) {
  EXPECT_EQ(App("{apiVersion: v1, kind: List, items: [{apiVersion: ray.io/v1, kind: RayService, "
                "status: {a: b}, spec: {serveConfigV2: 'applications: [import_path: m.app]'}}]}")
                .import_path,
            "m.app");
}

TEST(ManifestTest, PrintsAsAPlainConfigThatMeansTheSame) {
  const ServeConfig config = Valid(Config(kManifest));
  const ServeConfig printed = Valid(Config(ToYaml(config.submitted) + "applications: []"));
  EXPECT_EQ(printed.service, config.service);
  EXPECT_EQ(printed.cluster, config.cluster);
  EXPECT_EQ(printed.target_capacity, config.target_capacity);
  EXPECT_EQ(printed.submitted, config.submitted);
}

TEST(ClusterTest, OnlyWhatKubeRayHashesCallsForANewOne) {
  const ClusterConfig running = Cluster(kManifest);
  for (const auto [from, to] : std::initializer_list<Case>{
           {"shop:app", "shop:other"},
           {"replicas: 1", "maxReplicas: 9\n        scaleStrategy: {workersToDelete: [a]}"},
           {"{spec: {", "{spec: {tolerations: [{key: a}], "},
           {"\"2.54.0\"", "2.54.0\n    suspend: false"},
       }) {
    EXPECT_EQ(Cluster(Edited(from, to)), running) << to;
  }
  for (const auto [from, to] : std::initializer_list<Case>{{"shop:1", "shop:2"},
                                                           {"2.54", "2.55"},
                                                           {"1.10", "1.1"},
                                                           {"value: head", "value: top"}}) {
    EXPECT_FALSE(Suffices(running, Cluster(Edited(from, to)))) << to;
  }
  const ClusterConfig longer = Cluster(Edited("hub}}}", "hub}}}\n      - groupName: more"));
  EXPECT_TRUE(Suffices(running, longer));
  EXPECT_FALSE(Suffices(longer, running));
  EXPECT_EQ(Cluster(WithService("rayClusterConfig: {}")), ClusterConfig());
}

TEST(ServiceTest, APlainConfigTakesTheSameKeys) {
  const auto checked = Config(WithService(
      "deploymentUnhealthySecondThreshold: '7', maxFailoverAttempts: 2, failoverPauseSeconds: 0.5, "
      "upgradeStrategy: None, rayClusterDeletionDelaySeconds: 0, suspend: true"));
  EXPECT_EQ(
      Valid(checked).service,
      (ServiceOptions{
          seconds(900), seconds(7), 2, milliseconds(500), {UpgradeType::kNone}, seconds(0), true}));
  EXPECT_THAT(checked.warnings, IsEmpty());
}

TEST(ServiceTest, AThresholdCanBeSwitchedOff) {
  for (const std::string off : {"null", "false", "off", "'off'", "0"}) {
    const ServeConfig config =
        Valid(Config(WithService("serviceUnhealthySecondThreshold: " + off)));
    EXPECT_EQ(config.service, ServiceOptions{.app_unhealthy_limit = std::nullopt}) << off;
    EXPECT_EQ(Valid(Config(ToYaml(config.submitted) + "applications: []")).service, config.service);
  }
}

TEST(ServiceTest, RefusesBadValues) {
  for (const auto [keys, cause] : std::initializer_list<Case>{
           {"serviceUnhealthySecondThreshold: -1", "seconds, or 'off'"},
           {"serviceUnhealthySecondThreshold: true", "seconds, or 'off'"},
           {"upgradeStrategy: {type: Rolling}", "NewClusterWithIncrementalUpgrade or None"},
           {"upgradeStrategy: {clusterUpgradeOptions: {maxSurgePercent: 0}}", "from 1 to 100"},
           {"upgradeStrategy: {clusterUpgradeOptions: {maxSurgePercent: 5, stepSizePercent: 6}}",
            "at most 'maxSurgePercent' (5)"},
           {"rayClusterConfig: 1", "must be a mapping"},
           {"rayClusterConfig: {workerGroupSpecs: {a: b}}", "must be a list"},
       }) {
    ExpectOneError(WithService(keys), 2, cause);
  }
}

TEST(ServiceTest, VariablesCannotExpandWithoutLimit) {
  std::string env = "{name: A, value: aaaaaaaa}";
  for (int i = 0; i < 64; ++i) env += ", {name: A, value: $(A)$(A)}";
  EXPECT_THAT(Errors(WithService(
                  "rayClusterConfig: {headGroupSpec: {template: {spec: {containers: [{env: [" +
                  env + "]}]}}}}")),
              testing::Contains(HasSubstr("expands to more than 128000 bytes")));
}

}  // namespace
}  // namespace muster::spec
