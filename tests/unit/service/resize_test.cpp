#include <gmock/gmock.h>

#include "service/changes.h"
#include "service/refusal.h"
#include "service/targets.h"
#include "spec/parse.h"

namespace muster::service {
namespace {

class Resizing : public testing::Test {
 protected:
  // `keys` are the application's, beside its import path.
  static Intake Parsed(const std::string& keys) {
    const auto config =
        spec::ParseConfig("applications: [{import_path: 'm:app', " + keys + "}]", "");
    return {.config = config.value.value().applications.at(0), .code = {.import_path = "m:app"}};
  }

  static ServiceRecord Deployed(const std::string& keys) {
    return WithConfig({}, {.apps = {Parsed(keys)}}, Time());
  }

  ServiceRecord Resized(const ServiceRecord& record, int replicas) {
    const protocol::ClusterStatus status{
        .apps = {{.submission = record.intent.apps[0], .deployments = {{.target = running}}}}};
    return WithResize(record, status, status, {"default", "Model", replicas}, Time());
  }

  void ExpectRefusal(const ServiceRecord& record, int replicas, const char* cause) {
    EXPECT_THAT([&] { return Resized(record, replicas); },
                testing::ThrowsMessage<Refusal>(testing::HasSubstr(cause)));
  }

  spec::Deployment running{.launch = {.deployment = "Model"}};
};

TEST_F(Resizing, GivesTheConfigThatAnEditedFileWould) {
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"args: {seed: 123456789012345678901234567890}",
            "args: {seed: 123456789012345678901234567890}, "
            "deployments: [{name: Model, num_replicas: 3}]"},
           {"deployments: [{name: Other}]",
            "deployments: [{name: Other}, {name: Model, num_replicas: 3}]"},
           {"deployments: [{name: Model, num_replicas: 1, user_config: {a: 1.0}}]",
            "deployments: [{name: Model, num_replicas: 3, user_config: {a: 1.0}}]"}}) {
    const ServiceRecord record = Resized(Deployed(before), 3);

    EXPECT_EQ(record.intent.apps[0].config, Parsed(after).config) << before;
    EXPECT_EQ(record.intent.apps[0].code, Deployed(before).intent.apps[0].code);
    EXPECT_EQ(record.history.back().cause, "scaling of 'Model' to 3");
    EXPECT_EQ(record.revision, 2);
  }
}

TEST_F(Resizing, LiesOverWhatHasNoConfigOrAnExternalScaler) {
  for (const ServiceRecord& before : {Deployed("external_scaler_enabled: true"),
                                      WithImperativeApp({}, Parsed("args: {}"), Time())}) {
    const ServiceRecord record = Resized(before, 0);

    EXPECT_EQ(record.intent.apps, before.intent.apps);
    EXPECT_THAT(record.intent.scales, testing::ElementsAre(protocol::Scale{"default", "Model", 0}));
    EXPECT_EQ(record.revision, 2);
  }
}

TEST_F(Resizing, ReachesTheClusterThatServesAfterAFailedUpgradeAndDoesNotRetryThat) {
  ServiceRecord record = Deployed("args: {}");
  record.fleet.clusters = {{.id = "old", .kept = WorkloadOf(record)}};
  record.intent.cluster.identity = R"({"image":"new"})";
  record.fleet.upgrade_failure = "it answered with 500";

  record = Resized(record, 3);

  const protocol::Target target = TargetOf(record, record.fleet.clusters[0]);
  EXPECT_THAT(target.scales, testing::ElementsAre(protocol::Scale{"default", "Model", 3}));
  EXPECT_NE(record.fleet.upgrade_failure, "");
}

TEST_F(Resizing, IsRefusedWithTheCause) {
  ExpectRefusal(Deployed("args: {}"), 0, "at least 1");
  ExpectRefusal(Deployed("deployments: [{name: Model, num_replicas: auto}]"), 2, "it autoscales");
  running.launch.gang = spec::GangConfig{.size = 4};
  ExpectRefusal(Deployed("args: {}"), 6, "multiple of gang_size (4)");
  running.policy.autoscaling.emplace();
  ExpectRefusal(Deployed("args: {}"), 4, "`max_replicas`");
}

}  // namespace
}  // namespace muster::service
