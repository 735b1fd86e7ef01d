#include "operator/changes.h"

#include <gmock/gmock.h>

#include "operator/child.h"
#include "operator/first_deployment.h"
#include "operator/refusal.h"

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
  EXPECT_THAT(Names(WithoutApp(record, "a")), ElementsAre("b"));
  EXPECT_EQ(WithoutApp(record, "a").revision, 2);
  EXPECT_THAT([&] { return WithoutApp(record, "c"); }, ThrowsMessage<Refusal>(HasSubstr("'c'")));
}

TEST(Record, ReadsBackWhatWasWritten) {
  ServiceRecord record = WithConfig({}, {.apps = {App("a")}}, kEarly);
  record.cluster = {.id = "c1", .controller = ProcessId{.pid = 7, .start_ticks = 8, .boot = "b"}};
  EXPECT_EQ(DecodeRecord(EncodeRecord(record)), record);
}

TEST(Record, RefusesNewerAndDamagedText) {
  EXPECT_THAT([] { DecodeRecord(R"({"format":2})"); }, ThrowsMessage<Error>(HasSubstr("newer")));
  for (const char* text : {"", "[]", "{}", R"({"format":1,"revision":"x"})"}) {
    EXPECT_THAT([&] { DecodeRecord(text); }, ThrowsMessage<Error>(HasSubstr("damaged"))) << text;
  }
}

TEST(FirstDeployment, FailsOnlyOnceNothingCanServe) {
  using protocol::AppState;
  const protocol::AppStatus failed{.state = AppState::kDeployFailed};
  const protocol::AppStatus starting{.state = AppState::kDeploying};
  const protocol::AppStatus serving{
      .state = AppState::kDeployFailed,
      .deployments = {{.replicas = {{.state = protocol::ReplicaState::kRunning}}}}};
  const auto judge = [](std::int64_t revision, std::vector<protocol::AppStatus> apps) {
    return JudgeFirstDeployment({.revision = revision, .apps = std::move(apps)}, 5);
  };
  EXPECT_EQ(judge(5, {failed, failed}), FirstDeployment::kFailed);
  EXPECT_EQ(judge(5, {failed, starting}), FirstDeployment::kPending);
  EXPECT_EQ(judge(4, {}), FirstDeployment::kPending);
  EXPECT_EQ(judge(5, {failed, serving}), FirstDeployment::kOver);
  EXPECT_EQ(judge(5, {failed, {.state = AppState::kRunning}}), FirstDeployment::kOver);
  EXPECT_EQ(judge(6, {failed}), FirstDeployment::kOver);
  EXPECT_EQ(judge(5, {}), FirstDeployment::kOver);
}

TEST(RestartPause, IsZeroUntilACrashLoopAndThenBrief) {
  EXPECT_EQ(RestartPause(5), Duration(0));
  EXPECT_EQ(RestartPause(6), Duration(25));
  EXPECT_EQ(RestartPause(7), Duration(50));
  EXPECT_EQ(RestartPause(1'000'000), Duration(1000));
}

}  // namespace
}  // namespace muster::service
