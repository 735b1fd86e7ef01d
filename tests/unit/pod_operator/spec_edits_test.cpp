#include "pod_operator/spec_edits.h"

#include <gmock/gmock.h>

#include "service/history.h"
#include "service/refusal.h"

namespace muster::service {
namespace {

constexpr const char* kOneApp = "# Mine.\napplications: [{name: a, import_path: 'm:a'}]\n";
constexpr const char* kTwoApps =
    "applications: [{name: a, import_path: 'm:a'}, {name: b, route_prefix: /b, import_path: "
    "'m:b'}]";

ConfigChange ChangeOf(const spec::ServeConfig& config) {
  ConfigChange change{.http = config.http,
                      .target_capacity = config.target_capacity,
                      .service = config.service,
                      .cluster = config.cluster,
                      .submitted = config.submitted};
  for (const spec::AppConfig& app : config.applications) change.apps.push_back({app});
  return change;
}

kube::Json SpecWithImage(const std::string& image) {
  kube::Json spec = kube::Json::parse(R"({"kubernetes": {"gateways": 3}, "rayClusterConfig":
      {"headGroupSpec": {"template": {"spec": {"containers": [{}]}}}}})");
  spec["rayClusterConfig"]["headGroupSpec"]["template"]["spec"]["containers"][0]["image"] = image;
  spec["serveConfigV2"] = kOneApp;
  return spec;
}

class SpecEditsTest : public testing::Test {
 protected:
  SpecEditsTest() { ApplyByKubectl(SpecWithImage("v1")); }

  [[nodiscard]] ServiceRecord Following(const SpecVersion& version) const {
    const auto resource = spec::ParseResourceSpec(version.spec.dump()).value.value();
    ConfigChange change = ChangeOf(resource.config);
    change.restart = AsksForRestart(record, version);
    return WithSpec(record, resource, change, {});
  }

  void ApplyByKubectl(kube::Json spec) {
    present = {present.generation + 1, std::move(spec)};
    record = Following(present);
    record.applied = AsApplied(present);
  }

  // Also checks that an operator which died between the two writes is followed by the same config.
  void Store(const SpecEdit& edit) {
    present = {present.generation + 1, edit.spec};
    EXPECT_TRUE(Repeats(Following(present).intent, edit.record.intent)) << edit.spec;
    record = edit.record;
    record.applied = AsApplied(present);
    EXPECT_TRUE(Repeats(Following(present).intent, record.intent));
  }

  void Deploy(const std::string& text, bool restart = false) {
    ConfigChange change = ChangeOf(spec::ParseConfigForPods(text, "c").value.value());
    change.restart = restart;
    Store(EditByDeploy(record, present, text, change, {}));
  }

  void Amend(const ServiceRecord& after) { Store(EditByAmendment(record, present, after)); }

  ServiceRecord record;
  SpecVersion present;
};

TEST_F(SpecEditsTest, APlainConfigReplacesOnlyTheServeConfig) {
  Deploy(kTwoApps);
  kube::Json expected = SpecWithImage("v1");
  expected["serveConfigV2"] = kTwoApps;
  EXPECT_EQ(present.spec, expected);
  EXPECT_EQ(record.intent.service.front_door.gateways, 3);
}

TEST_F(SpecEditsTest, ARestartHappensOnce) {
  Deploy(kOneApp, /*restart=*/true);
  Deploy(kOneApp);
  EXPECT_EQ(record.intent.apps[0].code.restarts, 1);
  ApplyByKubectl(SpecWithImage("v1"));
  EXPECT_EQ(record.intent.apps[0].code.restarts, 1);
}

TEST_F(SpecEditsTest, DeletionsAndRollbacksReachTheSpec) {
  Deploy(kTwoApps);
  Amend(WithoutApp(record, "a", {}));
  EXPECT_THAT(kube::TextAt(present.spec, "/serveConfigV2"),
              testing::Not(testing::HasSubstr("m:a")));
  kube::Json later = SpecWithImage("v2");
  later["kubernetes"] = {{"nodeCache", "/cache"}};
  ApplyByKubectl(later);
  Amend(WithRollback(record, 1, {}));
  EXPECT_EQ(present.spec["rayClusterConfig"], SpecWithImage("v1")["rayClusterConfig"]);
  EXPECT_EQ(present.spec["kubernetes"], later["kubernetes"]);
}

TEST_F(SpecEditsTest, AServeConfigThatIsWrittenAnewKeepsItsOtherKeys) {
  Deploy(std::string(kTwoApps) + "\nhttp_options: {ssl_certfile: /c, ssl_keyfile: /k}");
  Amend(WithoutApp(record, "a", {}));
  Deploy(kOneApp);
  Amend(WithRollback(record, std::nullopt, {}));
  EXPECT_THAT(kube::TextAt(present.spec, "/serveConfigV2"), testing::HasSubstr("ssl_keyfile: /k"));
}

TEST_F(SpecEditsTest, APickledApplicationLastsWhileTheSpecListsIt) {
  const spec::AppConfig config =
      spec::ParseImperativeApp(R"({"name":"p","route_prefix":"/p"})").value.value();
  Amend(WithImperativeApp(record, {config, {.pickle = std::string(64, 'a')}}, {}));
  EXPECT_EQ(present.spec["serveConfigV2"], kOneApp);
  Deploy(kTwoApps);
  EXPECT_EQ(record.intent.apps.size(), 3);
  ApplyByKubectl(SpecWithImage("v1"));
  EXPECT_EQ(record.intent.apps.size(), 1);
}

TEST_F(SpecEditsTest, TheSpecHasAllThatServeRunSaidOfAnApplication) {
  const kube::Json said{{"name", "p"},
                        {"route_prefix", "/p"},
                        {"external_scaler_enabled", true},
                        {"logging_config", {{"encoding", "JSON"}}}};
  const spec::AppConfig config = spec::ParseImperativeApp(said.dump()).value.value();
  Amend(WithImperativeApp(record, {config, {.pickle = std::string(64, 'a')}}, {}));
  kube::Json listed = present.spec["pickledApplications"][0];
  listed.erase("pickle");
  EXPECT_EQ(listed, said);
}

TEST_F(SpecEditsTest, ARejectedSpecIsNeverOverwrittenUnseen) {
  present = {present.generation + 1, SpecWithImage("v2")};
  present.spec["serveConfigV2"] = "nonsense";
  EXPECT_THROW(Amend(WithoutApp(record, "a", {})), Refusal);
  Deploy(kTwoApps);
  EXPECT_THAT(record.intent.cluster.identity, testing::HasSubstr("v2"));
  ++present.generation;
  present.spec["suspend"] = "perhaps";
  EXPECT_THROW(Deploy(kOneApp), Refusal);
}

}  // namespace
}  // namespace muster::service
