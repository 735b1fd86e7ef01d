#include "pod_operator/objects.h"

#include <gmock/gmock.h>

namespace muster::service {
namespace {

using kube::Json;

std::map<std::string, Json> MadeFor(const spec::FrontDoor& front_door) {
  const Site site{{"chat"}, "space", "muster:1", {kube::kMusterService, "chat", "uid"}};
  std::map<std::string, Json> made;
  for (const auto& [kind, body] : FrontDoorObjects(site, front_door)) {
    EXPECT_EQ(kube::TextAt(body, "/metadata/ownerReferences/0/uid"), "uid");
    EXPECT_EQ(kube::LabelOf(body, kube::kServiceLabel), "chat");
    EXPECT_TRUE(made.emplace(std::string(kind.name) + " " + kube::NameOf(body), body).second);
  }
  return made;
}

TEST(ObjectsTest, TheFrontDoorHasItsUsualNames) {
  using testing::Key;
  EXPECT_THAT(
      MadeFor({}),
      testing::ElementsAre(Key("Deployment chat-gateway"), Key("PodDisruptionBudget chat-gateway"),
                           Key("PodDisruptionBudget chat-replica"), Key("Service chat-control"),
                           Key("Service chat-handles"), Key("Service chat-serve-svc")));
}

TEST(ObjectsTest, AUsersServicesLeadToTheGateways) {
  auto made = MadeFor({.serve_service = R"({"metadata": {"name": "shop", "labels": {"a": "b"}},
          "spec": {"type": "NodePort", "selector": {"ray.io/serve": "true"},
                   "ports": [{"name": "web", "port": 80}]}})",
                       .head_service = R"({"metadata": {"name": "head"}, "spec": {"ports":
          [{"name": "gcs", "port": 6379}, {"name": "serve", "port": 8000}]}})"});
  const Json usual = made.at("Service chat-serve-svc")["spec"];
  const Json shop = made.at("Service shop");
  EXPECT_EQ(kube::LabelOf(shop, "a"), "b");
  EXPECT_EQ(shop["spec"]["type"], "NodePort");
  EXPECT_EQ(shop["spec"]["selector"], usual["selector"]);
  EXPECT_EQ(shop["spec"]["ports"][0]["targetPort"], 8000);
  EXPECT_EQ(made.at("Service head")["spec"]["ports"], Json::array({usual["ports"][0]}));
}

TEST(ObjectsTest, AUsersServiceCannotTakeTheNameOfAnInternalOne) {
  auto made = MadeFor({.head_service = R"({"metadata": {"name": "chat-control"}})"});
  EXPECT_EQ(made.at("Service chat-control")["spec"]["ports"][0]["port"], 8265);
}

TEST(ObjectsTest, TheGatewayTemplateAddsToOursAndKeepsItsLabels) {
  const Json ours = MadeFor({}).at("Deployment chat-gateway")["spec"]["template"];
  const Json laid = MadeFor({.gateway_template = R"({
      "metadata": {"labels": {"muster.dev/role": "mine", "team": "a"}},
      "spec": {"tolerations": [{"key": "edge"}], "containers": [
        {"name": "any", "env": [{"name": "A", "value": "b"}],
         "resources": {"requests": {"cpu": "2"}}}, {"name": "sidecar"}]}})"})
                        .at("Deployment chat-gateway")["spec"]["template"];
  EXPECT_EQ(kube::LabelOf(laid, kube::kRoleLabel), "gateway");
  EXPECT_EQ(kube::LabelOf(laid, "team"), "a");
  EXPECT_EQ(laid["spec"]["tolerations"].size(), ours["spec"]["tolerations"].size() + 1);
  const Json& containers = laid["spec"]["containers"];
  ASSERT_EQ(containers.size(), 2);
  EXPECT_EQ(containers[0]["image"], "muster:1");
  EXPECT_EQ(containers[0]["resources"]["requests"]["cpu"], "2");
  EXPECT_EQ(containers[0]["env"].size(), ours["spec"]["containers"][0]["env"].size() + 1);
}

TEST(ObjectsTest, GatewaysFindTheCertificateWhereItIsMounted) {
  const spec::FrontDoor front_door{.tls_secret = "cert"};
  const std::filesystem::path file = HttpOptionsInPods({}, front_door).tls.value().certificate_file;
  const std::string deployment = MadeFor(front_door).at("Deployment chat-gateway").dump();
  EXPECT_THAT(deployment, testing::HasSubstr(Json(file.parent_path().string()).dump()));
  EXPECT_THAT(deployment, testing::HasSubstr(R"("secretName":"cert")"));
}

}  // namespace
}  // namespace muster::service
