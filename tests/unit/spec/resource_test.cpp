#include "spec/resource.h"

#include <boost/algorithm/string/replace.hpp>

#include "helpers.h"
#include "spec/cluster.h"

namespace muster::spec {
namespace {

constexpr std::string_view kMusterService = R"(apiVersion: muster.dev/v1
kind: MusterService
metadata: {name: chat}
spec:
  serveConfigV2: |
    # Kept.
    applications:
    - import_path: m:app
  kubernetes:
    gateways: 3
    sharedGpu: {resource: nvidia.com/gpu.shared, sharesPerGpu: 4}
    rankLeaseSeconds: 15
  serveService: {spec: {type: NodePort}}
  rayClusterConfig:
    headGroupSpec:
      headService: {metadata: {name: old-head}}
      rayStartParams: {num-cpus: 0}
      template: {spec: {containers: [{image: head}]}}
    workerGroupSpecs:
    - groupName: gpu
      maxReplicas: 3
      numOfHosts: 2
      rayStartParams:
        resources: '"{\"disk\": 5}"'
        labels: zone=a, tier=fast
      template:
        spec:
          containers:
          - image: worker
            env: [{name: KEY, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: A, value: b}]
            resources:
              requests: {cpu: 1500m, memory: 1Ki}
              limits: {memory: 2Ki, amd.com/gpu: 1}
)";

std::string ServiceWith(std::string_view from, std::string_view to) {
  return boost::replace_first_copy(std::string(kMusterService), from, to);
}

Checked<ServeConfig> ForPods(std::string_view text) { return ParseConfigForPods(text, "c.yaml"); }

TEST(ResourceTest, GroupsOfferWhatTheirPodsWouldOfferToRay) {
  const Checked<ServeConfig> checked = ForPods(kMusterService);
  EXPECT_THAT(checked.warnings, testing::IsEmpty());
  const ClusterConfig cluster = Valid(checked).cluster;
  EXPECT_THAT(cluster.env_vars, testing::IsEmpty());
  ASSERT_EQ(cluster.pods.groups.size(), 2);
  const WorkerGroup& workers = cluster.pods.groups[0];
  EXPECT_EQ(workers.resources, (Resources{{"CPU", 2 * kResourceUnit},
                                          {"GPU", kResourceUnit},
                                          {"disk", 5 * kResourceUnit},
                                          {"memory", 2048 * kResourceUnit}}));
  EXPECT_EQ(workers.labels,
            (Labels{{"ray.io/node-group", "gpu"}, {"tier", "fast"}, {"zone", "a"}}));
  EXPECT_EQ(workers.max_pods, 6);
  EXPECT_THAT(workers.pod_template, testing::HasSubstr("secretKeyRef"));
  EXPECT_FALSE(cluster.pods.groups[1].runs_work);
  EXPECT_EQ(cluster.pods.resource_names.at("GPU"), "amd.com/gpu");
  EXPECT_EQ(cluster.pods.shared_gpu, (SharedGpu{"nvidia.com/gpu.shared", 4}));
  EXPECT_EQ(cluster.pods.rank_lease, std::chrono::seconds(15));
}

TEST(ResourceTest, TheFrontDoorTakesBothServices) {
  EXPECT_EQ(Valid(ForPods(kMusterService)).service.front_door,
            (FrontDoor{.gateways = 3,
                       .serve_service = R"({"spec":{"type":"NodePort"}})",
                       .head_service = R"({"metadata":{"name":"old-head"}})"}));
}

TEST(ResourceTest, OnOneMachineItIsReadLikeARayService) {
  const ServeConfig config = Valid(Config(kMusterService));
  EXPECT_EQ(config.cluster.env_vars, (EnvVars{{"A", "b"}}));
  EXPECT_EQ(config.cluster.pods, PodConfig());
  EXPECT_THAT(Config(kMusterService).warnings,
              testing::Contains(testing::HasSubstr("'kubernetes' has no effect")));
}

TEST(ResourceTest, OnlyAChangeOfIdentityNeedsAnotherCluster) {
  const ClusterConfig running = Valid(ForPods(kMusterService)).cluster;
  for (const std::string& text :
       {ServiceWith("maxReplicas: 3", "maxReplicas: 9"),
        ServiceWith("rankLeaseSeconds: 15", "nodeCache: /var/lib/cache"),
        ServiceWith("          containers:",
                    "          tolerations: [{key: a}]\n          containers:"),
        std::string(kMusterService) +
            "    - {groupName: more, template: {spec: {containers: [{image: i}]}}}\n"}) {
    const ClusterConfig wanted = Valid(ForPods(text)).cluster;
    EXPECT_NE(wanted.pods, running.pods) << text;
    EXPECT_TRUE(Suffices(running, wanted)) << text;
  }
  EXPECT_FALSE(Suffices(running, Valid(ForPods(ServiceWith("value: b", "value: c"))).cluster));
}

TEST(ResourceTest, FaultsAreNamed) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {ServiceWith("gateways", "gateway"), "c.yaml:10: unknown key 'gateway'"},
           {ServiceWith("image: worker", "name: worker"), "needs a container with an 'image'"},
           {ServiceWith("1500m", "lots"), "'cpu' must be a quantity"},
           {ServiceWith("workerGroupSpecs", "workerGroups"), "did you mean 'workerGroupSpecs'"},
           {ServiceWith("m:app", "m:app\n      runtime_env: {working_dir: .}"),
            "which Pods cannot see"},
           {ServiceWith("m:app",
                        "m:app\n      deployments: [{name: D, ray_actor_options: {runtime_env: "
                        "{py_modules: [lib]}}}]"),
            "'lib' as 'py_modules', which Pods cannot see"}}) {
    EXPECT_THAT(ForPods(text).errors, testing::ElementsAre(testing::HasSubstr(cause)));
  }
}

TEST(ResourceTest, AStoredSpecHasLinesOnlyInItsServeConfig) {
  EXPECT_THAT(
      ParseResourceSpec(R"({"suspend": 7, "serveConfigV2": "applications: []\nport: 1\n"})").errors,
      testing::ElementsAre(testing::StartsWith("'spec' needs 'rayClusterConfig'"),
                           testing::StartsWith("'suspend' must be"),
                           testing::StartsWith("serveConfigV2:2: 'port' belongs")));
}

TEST(ResourceTest, AFileSplitsIntoASpecThatMeansTheSame) {
  const SpecParts parts = SplitIntoSpec(kMusterService);
  EXPECT_THAT(parts.serve_config, testing::StartsWith("# Kept.\n"));
  const ResourceSpec stored = Valid(ParseResourceSpec(
      R"({"serveConfigV2": "applications: [{import_path: 'm:app'}]", "restartedAt": "now",)" +
      parts.rest.value().substr(1)));
  const ServeConfig written = Valid(ForPods(kMusterService));
  EXPECT_EQ(stored.config.cluster, written.cluster);
  EXPECT_EQ(stored.config.submitted, written.submitted);
  EXPECT_EQ(stored.restarted_at, "now");
  EXPECT_EQ(SplitIntoSpec("applications: []").rest, std::nullopt);
  EXPECT_EQ(SplitIntoSpec("{applications: [], service: {suspend: true}}").rest,
            R"({"suspend":true})");
}

}  // namespace
}  // namespace muster::spec
