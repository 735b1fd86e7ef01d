#include "engine/kubernetes/manifest.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "pod_world.h"

namespace muster::engine::pods {
namespace {

using kube::Json;
using testing::HasSubstr;

constexpr const char* kRayTemplate = R"({
  "metadata": {"name": "ray", "labels": {"team": "a", "muster.dev/role": "mine"}},
  "spec": {
    "tolerations": [{"key": "gpu"}],
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
      "nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "Exists"}]}]}}},
    "containers": [{
      "name": "ray-worker", "image": "app", "args": ["ray start"], "livenessProbe": {},
      "resources": {"limits": {"cpu": 8, "memory": "32Gi", "nvidia.com/gpu": 2, "rdma/hca": 1}}}]}})";

Json Made(const CreatePod& pod, const std::string& pod_template = kRayTemplate) {
  protocol::PodControllerBootstrap site{
      .service = "chat", .cluster = "one", .image = "muster:1", .pull_secrets = {"ours"}};
  site.pods.groups = {{.name = "workers", .pod_template = pod_template}};
  return ManifestOf(pod, site, {kube::kConfigMap, "chat-one", "uid"}, {{"abc", {"c0", "c1"}}});
}

CreatePod OneReplica() {
  return {.name = "pod",
          .plan = {.part = {.epoch = 7, .bundles = {0}, .worker_group = "workers"},
                   .requests = {{"cpu", spec::kResourceUnit / 2}},
                   .any_of = {spec::Selector{}}}};
}

TEST(Manifest, KeepsTheTemplateButForWhatIsRaysOrShared) {
  const Json pod = Made(OneReplica());
  EXPECT_EQ(pod["metadata"]["name"], "pod");
  EXPECT_EQ(pod["metadata"]["labels"]["team"], "a");
  EXPECT_EQ(pod["metadata"]["labels"]["muster.dev/role"], "replica");
  EXPECT_EQ(pod["metadata"]["ownerReferences"][0]["name"], "chat-one");
  EXPECT_EQ(pod["spec"]["tolerations"][0]["key"], "gpu");
  EXPECT_EQ(pod["spec"]["imagePullSecrets"][0]["name"], "ours");
  const Json& container = pod["spec"]["containers"][0];
  EXPECT_FALSE(container.contains("args") || container.contains("livenessProbe"));
  EXPECT_EQ(container["resources"], R"({"requests": {"cpu": "500m", "memory": "0"},
      "limits": {"cpu": "8", "memory": "34359738368", "rdma/hca": 1}})"_json);
  EXPECT_EQ(pod["spec"]["volumes"][0]["emptyDir"]["medium"], "Memory");
  EXPECT_THAT(pod["spec"]["volumes"].dump(), HasSubstr(R"("path":"abc/1")"));
  EXPECT_THAT(pod["spec"]["volumes"].dump(), testing::Not(HasSubstr("control")));
  EXPECT_EQ(ReadPod(pod).part, OneReplica().plan.part);
}

TEST(Manifest, OurDemandsOnTheNodeAddToTheTemplates) {
  CreatePod pod = OneReplica();
  pod.plan.any_of = {{{"zone", {"a"}}}, {{std::string(spec::kNodeIdLabel), {"x", "y"}, true}}};
  EXPECT_EQ(Made(pod)["spec"]["affinity"]["nodeAffinity"].front()["nodeSelectorTerms"], R"([
      {"matchExpressions": [{"key": "pool", "operator": "Exists"},
                            {"key": "zone", "operator": "In", "values": ["a"]}]},
      {"matchExpressions": [{"key": "pool", "operator": "Exists"}],
       "matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["x"]},
                       {"key": "metadata.name", "operator": "NotIn", "values": ["y"]}]}])"_json);
}

TEST(Manifest, ATemplateOfAnotherShapeIsAnError) {
  EXPECT_THROW(Made(OneReplica(), R"({"spec": {"containers": "app"}})"), Error);
}

TEST(PodView, SaysWhyAPodDoesNotStartOrHasEnded) {
  const auto with = [](const char* state) {
    Json pod = R"({"spec": {"containers": [{"name": "main"}]},
                   "status": {"containerStatuses": [{"name": "main", "image": "app:1"}]}})"_json;
    pod["status"]["containerStatuses"][0]["state"] = Json::parse(state);
    return ReadPod(pod);
  };
  EXPECT_THAT(with(R"({"waiting": {"reason": "ErrImagePull", "message": "not found"}})").hindrance,
              HasSubstr("the image app:1 cannot be pulled (ErrImagePull: not found)"));
  EXPECT_EQ(with(R"({"waiting": {"reason": "ContainerCreating"}})").hindrance, "");
  const Pod killed = with(R"({"terminated": {"reason": "OOMKilled", "exitCode": 137}})");
  EXPECT_THAT(killed.ending, HasSubstr("more memory than its limit"));
  EXPECT_TRUE(killed.exited);
  EXPECT_EQ(
      with(R"({"terminated": {"reason": "Error", "exitCode": 1, "message": "a\nb\n"}})").ending,
      "its container exited with status 1 (Error)\na\nb");
  EXPECT_FALSE(with(R"({"terminated": {"reason": "ContainerStatusUnknown"}})").exited);
}

TEST(NodeView, AnAutoscalersRemovalTaintIsADrainAndItsHintIsNot) {
  const auto tainted = [](const char* key) {
    return ReadNode({{"spec", {{"taints", Json::array({{{"key", key}}})}}}}).draining;
  };
  EXPECT_TRUE(tainted("ToBeDeletedByClusterAutoscaler"));
  EXPECT_TRUE(tainted("karpenter.sh/disrupted"));
  EXPECT_FALSE(tainted("DeletionCandidateOfClusterAutoscaler"));
}

}  // namespace
}  // namespace muster::engine::pods
