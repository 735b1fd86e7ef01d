#include "service/changes.h"

#include <gmock/gmock.h>

#include "service/refusal.h"
#include "service/targets.h"

namespace muster::service {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Time kEarly{Duration(1000)};
constexpr Time kLate{Duration(2000)};

Intake App(const std::string& name, const std::string& import_path = "model:app") {
  return {.config = {.name = name, .route_prefix = "/" + name, .import_path = import_path},
          .code = {.import_path = import_path}};
}

Intake AppAt(const std::string& name, std::optional<std::string> prefix) {
  Intake app = App(name);
  app.config.route_prefix = std::move(prefix);
  return app;
}

std::vector<std::string> Names(const ServiceRecord& record) {
  std::vector<std::string> names;
  names.reserve(record.intent.apps.size());
  for (const auto& app : record.intent.apps) names.push_back(app.config.name);
  return names;
}

TEST(Changes, AConfigReplacesDeclarativeAppsAndSparesTheOthers) {
  ServiceRecord record = WithConfig({}, {.apps = {App("a"), App("b")}}, kEarly);
  record = WithImperativeApp(record, App("script"), kEarly);
  record = WithConfig(record, {.apps = {App("c"), App("b")}}, kLate);

  EXPECT_THAT(Names(record), ElementsAre("b", "c", "script"));
  EXPECT_EQ(record.revision, 3);
  EXPECT_EQ(record.intent.apps[0].revision, 3);
  EXPECT_EQ(record.intent.apps[2].revision, 2);
  EXPECT_THAT(Names(WithConfig(record, {}, kLate)), ElementsAre("script"));
}

TEST(Changes, WhoeverNamesAnAppLastOwnsIt) {
  ServiceRecord record = WithImperativeApp({}, App("a"), kEarly);
  record = WithConfig(record, {.apps = {App("a")}}, kEarly);
  EXPECT_TRUE(WithConfig(record, {}, kLate).intent.apps.empty());

  record = WithImperativeApp(record, App("a"), kLate);
  EXPECT_THAT(Names(WithConfig(record, {}, kLate)), ElementsAre("a"));
}

TEST(Changes, ARepeatChangesOnlyTheRevision) {
  Intake app = App("a");
  app.config.deployments = {{.name = "Model", .origin = "config.yaml:4"}};
  const ServiceRecord first = WithConfig({}, {.apps = {app}}, kEarly);
  app.config.deployments[0].origin = "copy.yaml:9";
  const spec::Submission again = WithConfig(first, {.apps = {app}}, kLate).intent.apps[0];

  EXPECT_EQ(again.revision, 2);
  EXPECT_EQ(again.submitted_at, kEarly);
  EXPECT_EQ(again.code, first.intent.apps[0].code);
  EXPECT_EQ(again.config.deployments[0].origin, "copy.yaml:9");
}

TEST(Changes, NewCodeUnderTheSameConfigIsAChange) {
  Intake app = App("a");
  const ServiceRecord first = WithConfig({}, {.apps = {app}}, kEarly);
  app.code.working_dir = "another digest";
  EXPECT_EQ(WithConfig(first, {.apps = {app}}, kLate).intent.apps[0].submitted_at, kLate);
}

TEST(Changes, RestartsAreRaisedOnRequestAndThenCarriedOver) {
  ServiceRecord record = WithConfig({}, {.apps = {App("a")}}, kEarly);
  record = WithConfig(record, {.apps = {App("a")}, .restart = true}, kLate);
  EXPECT_EQ(record.intent.apps[0].code.restarts, 1);
  EXPECT_EQ(record.intent.apps[0].submitted_at, kLate);

  record = WithConfig(record, {.apps = {App("a", "other:app")}}, kLate);
  EXPECT_EQ(record.intent.apps[0].code.restarts, 1);
  record = WithImperativeApp(WithImperativeApp(record, App("a"), kLate), App("a"), kLate);
  EXPECT_EQ(record.intent.apps[0].code.restarts, 3);
}

TEST(Changes, PrefixesStayUnique) {
  const ServiceRecord record = WithImperativeApp({}, AppAt("script", "/x"), kEarly);
  const auto names_the_holder = ThrowsMessage<Refusal>(HasSubstr("application 'script' has it"));
  EXPECT_THAT([&] { return WithConfig(record, {.apps = {AppAt("a", "/x")}}, kLate); },
              names_the_holder);
  EXPECT_THAT([&] { return WithImperativeApp(record, AppAt("a", "/x"), kLate); }, names_the_holder);

  const ConfigChange takes_over{.apps = {AppAt("a", "/x"), AppAt("script", "/y")}};
  EXPECT_THAT(Names(WithConfig(record, takes_over, kLate)), ElementsAre("a", "script"));
}

TEST(Changes, AppsMaySwapPrefixesOrHaveNone) {
  ServiceRecord record = WithConfig({}, {.apps = {AppAt("a", "/1"), AppAt("b", "/2")}}, kEarly);
  record = WithConfig(record, {.apps = {AppAt("a", "/2"), AppAt("b", "/1")}}, kLate);
  EXPECT_EQ(record.intent.apps[0].config.route_prefix, "/2");

  record = WithImperativeApp(record, AppAt("c", std::nullopt), kLate);
  EXPECT_EQ(WithImperativeApp(record, AppAt("d", std::nullopt), kLate).intent.apps.size(), 4);
}

TEST(Changes, HttpOptionsFollowTheConfigButTheAddressStays) {
  const ServiceRecord record{.intent = {.http = {.host = "::1", .port = 9}}};
  const spec::HttpOptions asked{.port = 10, .request_timeout = Duration(5), .access_log = false};
  const spec::HttpOptions expected{
      .host = "::1", .port = 9, .request_timeout = Duration(5), .access_log = false};
  EXPECT_EQ(WithConfig(record, {.http = asked}, kEarly).intent.http, expected);
}

TEST(Changes, DeletingNeedsAKnownName) {
  const ServiceRecord record = WithConfig({}, {.apps = {App("a"), App("b")}}, kEarly);
  EXPECT_THAT(Names(WithoutApp(record, "a", kLate)), ElementsAre("b"));
  EXPECT_EQ(WithoutApp(record, "a", kLate).revision, 2);
  EXPECT_THAT([&] { return WithoutApp(record, "c", kLate); },
              ThrowsMessage<Refusal>(HasSubstr("'c'")));
}

ServiceRecord WithVersions(int count) {
  ServiceRecord record;
  for (int version = 1; version <= count; ++version) {
    Intake app = App("a");
    app.code.working_dir = "v" + std::to_string(version);
    record = WithConfig(record, {.apps = {app}}, kEarly);
  }
  return record;
}

TEST(Rollback, IsANewRevisionOfTheConfigBefore) {
  ServiceRecord record = WithRollback(WithVersions(3), std::nullopt, kLate);
  EXPECT_EQ(record.revision, 4);
  EXPECT_EQ(record.intent.apps[0].code.working_dir, "v2");
  EXPECT_EQ(record.intent.apps[0].revision, 4);
  EXPECT_EQ(record.history.back().cause, "rollback to revision 2");
  EXPECT_EQ(WithRollback(record, std::nullopt, kLate).intent.apps[0].code.working_dir, "v3");
  EXPECT_EQ(WithRollback(record, 1, kLate).intent.apps[0].code.working_dir, "v1");
}

TEST(Rollback, SkipsRepeatsAndRestoresTheSettings) {
  const ConfigChange first{.apps = {App("a")}, .target_capacity = 50, .cluster = {{{"A", "1"}}}};
  ServiceRecord record = WithConfig(WithConfig({}, first, kEarly), first, kEarly);
  record = WithConfig(WithConfig(record, {}, kLate), {}, kLate);
  EXPECT_EQ(record.history.size(), 2);
  for (const auto revision : {std::optional<std::int64_t>(), std::optional<std::int64_t>(2)}) {
    const Intent intent = WithRollback(record, revision, kLate).intent;
    EXPECT_EQ(intent.target_capacity, 50);
    EXPECT_EQ(intent.cluster, first.cluster);
  }
}

TEST(Rollback, KeepsHowTheServiceIsOperated) {
  ConfigChange change{.apps = {App("a")}, .cluster = {{{"A", "1"}}}};
  ServiceRecord record = WithConfig({}, change, kEarly);
  change.service.suspend = true;
  change.submitted = R"({"service":{"rayClusterConfig":1,"suspend":true}})";
  record = WithConfig(record, change, kEarly);
  const ConfigChange last{.apps = {App("a")},
                          .service = {.upgrade = {.type = spec::UpgradeType::kIncremental}},
                          .submitted = R"({"service":{"rayClusterConfig":2,"upgradeStrategy":3}})"};
  const Intent intent = WithRollback(WithConfig(record, last, kLate), std::nullopt, kLate).intent;
  EXPECT_EQ(intent.cluster, change.cluster);
  EXPECT_EQ(intent.service, last.service);
  EXPECT_EQ(intent.submitted, R"({"service":{"rayClusterConfig":1,"upgradeStrategy":3}})");
}

TEST(Rollback, GoesPastARestart) {
  ServiceRecord record = WithConfig({}, {.apps = {App("a", "good:app")}}, kEarly);
  record = WithConfig(record, {.apps = {App("a", "bad:app")}}, kEarly);
  record.fleet.failover_attempts = 3;
  record = WithConfig(record, {.apps = {App("a", "bad:app")}, .restart = true}, kEarly);
  EXPECT_EQ(record.fleet.failover_attempts, 0);
  EXPECT_EQ(WithRollback(record, std::nullopt, kLate).intent.apps[0].code,
            App("a", "good:app").code);
}

TEST(Rollback, ReachesOnlyAsFarAsTheHistoryWhoseCodeIsKept) {
  const ServiceRecord record = WithVersions(12);
  EXPECT_EQ(CodeNamedBy(record).size(), kMaxHistory);
  EXPECT_TRUE(CodeNamedBy(record).contains("v3"));
  for (const int revision : {2, 13}) {
    EXPECT_THAT([&] { return WithRollback(record, revision, kLate); },
                ThrowsMessage<Refusal>(HasSubstr("holds 3 to 12")));
  }
  EXPECT_THAT([] { return WithRollback(WithVersions(1), std::nullopt, kLate); },
              ThrowsMessage<Refusal>(HasSubstr("no earlier revision")));
  EXPECT_TRUE(CodeNamedBy(Forgotten(record)).empty());
}

class Scales : public testing::Test {
 protected:
  Scales() {
    app.config.external_scaler_enabled = true;
    deployment.launch.deployment = "Model";
  }

  ServiceRecord Scaled(const protocol::Scale& scale = {"a", "Model", 6}) {
    const ServiceRecord record = WithConfig({}, {.apps = {app}}, kEarly);
    const protocol::AppStatus status{.submission = record.intent.apps[0],
                                     .deployments = {{.target = deployment}}};
    return WithScale(record, {.apps = {status}}, scale);
  }

  Intake app = App("a");
  spec::Deployment deployment;
};

TEST_F(Scales, LastUntilTheDeploymentOrTheCapacityChanges) {
  const ServiceRecord record = Scaled();
  const auto left = [&](const ConfigChange& change) {
    return WithConfig(record, change, kLate).intent.scales.size();
  };
  EXPECT_EQ(record.history.size(), 1);
  EXPECT_EQ(left({.apps = {app, App("b")}, .restart = true}), 1);
  EXPECT_EQ(left({.apps = {app}, .target_capacity = 50}), 0);
  EXPECT_EQ(left({}), 0);
  app.config.deployments = {{.name = "Other", .options = R"({"num_replicas":2})"}};
  EXPECT_EQ(left({.apps = {app}}), 1);
  app.config.deployments[0].name = "Model";
  EXPECT_EQ(left({.apps = {app}}), 0);
}

TEST_F(Scales, AreRefusedWithTheCause) {
  const auto refused = [](const char* cause) { return ThrowsMessage<Refusal>(HasSubstr(cause)); };
  EXPECT_THAT([&] { return Scaled({"b", "Model", 1}); }, refused("no application 'b'"));
  EXPECT_THAT([&] { return Scaled({"a", "Other", 1}); }, refused("no deployment 'Other'"));
  deployment.launch.gang = spec::GangConfig{.size = 4};
  EXPECT_THAT([&] { return Scaled(); }, refused("multiple of gang_size (4)"));
  deployment.policy.autoscaling.emplace();
  EXPECT_THAT([&] { return Scaled(); }, refused("autoscaling_config"));
  app.config.external_scaler_enabled = false;
  EXPECT_THAT([&] { return Scaled(); }, refused("external_scaler_enabled"));
}

TEST_F(Scales, FollowTheClustersShareOfCapacity) {
  EXPECT_EQ(TargetOf(Scaled(), {.capacity = 20}).scales[0].replicas, 2);
}

TEST(Targets, LayTheClustersEnvironmentUnderAndMultiplyCapacities) {
  Intake app = App("a");
  app.code.env_vars = {{"BOTH", "app"}};
  const ServiceRecord record = WithConfig({}, {.apps = {app}, .target_capacity = 50}, kEarly);
  const protocol::Target target =
      TargetOf(record, {.config = {{{"BOTH", "cluster"}, {"ONE", "cluster"}}}, .capacity = 20});
  EXPECT_EQ(target.apps[0].code.env_vars, (spec::EnvVars{{"BOTH", "app"}, {"ONE", "cluster"}}));
  EXPECT_EQ(target.capacity, 10);
}

TEST(Record, ReadsBackWhatWasWritten) {
  ServiceRecord record = WithConfig({}, {.apps = {App("a")}}, kEarly);
  record.fleet.clusters = {{.id = "c1",
                            .controller = ProcessId{.pid = 7, .start_ticks = 8, .boot = "b"},
                            .kept = WorkloadOf(record),
                            .evidence = {.apps = {{"a", Duration(9)}}}}};
  EXPECT_EQ(DecodeRecord(EncodeRecord(record)), record);
}

TEST(Record, RefusesNewerAndDamagedText) {
  EXPECT_THAT([] { DecodeRecord(R"({"format":2})"); }, ThrowsMessage<Error>(HasSubstr("newer")));
  for (const char* text : {"", "[]", "{}", R"({"format":1,"revision":"x"})"}) {
    EXPECT_THAT([&] { DecodeRecord(text); },
                ThrowsMessage<Error>(HasSubstr("the service record cannot be read")))
        << text;
  }
}

}  // namespace
}  // namespace muster::service
