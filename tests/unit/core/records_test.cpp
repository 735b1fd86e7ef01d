#include "core/records.h"

#include <set>

#include <gmock/gmock.h>

#include "base/error.h"
#include "core/cluster.h"
#include "core/identity.h"

namespace muster::core {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Records exactly as format 1 stores them. Every later Muster must read these.
constexpr std::string_view kLaunch =
    R"({"code":{"app_dir":"/srv","args":"{}","env_vars":{"A":"1"},"import_path":"m:app",)"
    R"("pickle":"","python":"python3","restarts":2,"working_dir":""},"command":[],)"
    R"("deployment":"Model","env_vars":{},"health_check_path":"","max_replicas_per_node":1,)"
    R"("resources":{"CPU":5000}})";
constexpr std::string_view kTuning =
    R"({"exclusive_ranks":true,"graceful_shutdown_timeout":1,"health_check_period":2,)"
    R"("health_check_timeout":3,"max_ongoing_requests":4,"startup_timeout":5,"user_config":"[1]"})";
constexpr std::string_view kPolicy =
    R"({"graceful_shutdown_wait_loop":6,"idempotent":true,"max_constructor_retry_count":7,)"
    R"("max_queued_requests":8,"num_replicas":9,"rolling_update_percentage":0.5})";

std::string Join(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

void ExpectWhole(const spec::Launch& launch, const spec::Tuning& tuning) {
  const spec::Code code{.import_path = "m:app",
                        .app_dir = "/srv",
                        .python = "python3",
                        .env_vars = {{"A", "1"}},
                        .restarts = 2};
  EXPECT_EQ(launch, (spec::Launch{.deployment = "Model",
                                  .code = code,
                                  .resources = {{"CPU", 5000}},
                                  .max_replicas_per_node = 1}));
  EXPECT_EQ(tuning,
            (spec::Tuning{"[1]", 4, Duration(2), Duration(3), Duration(5), Duration(1), true}));
}

TEST(Records, ReadsASlotOfFormatOne) {
  const auto slot = std::get<SlotRecord>(DecodeRecord(Join(
      {R"-({"format":1,"type":"slot","id":{"app":"a","ranks":{"count":2,"first":6},"row":"(ingress)"},)-",
       R"("serving":{"created_at":1000,"epoch":17,"launch":)", kLaunch, R"(,"tuning":)", kTuning,
       R"(},"stopping":[{"epoch":4}],"successor":{"epoch":18},"troubles":{"crashes":1,)",
       R"("failed_starts":2,"latest":{"fault":"health","message":"why"}}})"})));
  EXPECT_EQ(slot.id, (SlotId{"a", Row(kIngress), {2, 6}}));
  EXPECT_EQ(slot.serving->epoch, 17);
  EXPECT_EQ(slot.serving->created_at, Time(Duration(1000)));
  ExpectWhole(slot.serving->launch, slot.serving->tuning);
  EXPECT_EQ(slot.successor->epoch, 18);
  EXPECT_EQ(slot.stopping.at(0).epoch, 4);
  EXPECT_EQ(slot.troubles, (Troubles{Failure{Fault::kHealth, "why"}, 2, 1}));
}

TEST(Records, ReadsAnApplicationOfFormatOne) {
  const auto app = std::get<AppRecord>(DecodeRecord(Join(
      {R"-({"format":1,"type":"app","deployments":{"(ingress)":{"change":"upscale",)-",
       R"("completed":true,"deleting":true,"halted":{"fault":"start","message":"why"},)",
       R"("last_good":{},"target":{"launch":)", kLaunch, R"(,"policy":)", kPolicy, R"(,"tuning":)",
       kTuning, R"(}}},"intent":{"deleting":true,"docs_path":"/docs","failure":"how",)",
       R"("import_epoch":5,"imported":{"description":"{}"},"proven_prefix":"/old",)",
       R"("submission":{"config":{"name":"a"},"revision":6}}})"})));
  const DeploymentRecord& deployment = app.deployments.at(Row(kIngress));
  ExpectWhole(deployment.target.launch, deployment.target.tuning);
  EXPECT_EQ(deployment.target.policy, (spec::Policy{9, {}, 8, true, 7, 0.5, {}, Duration(6)}));
  EXPECT_EQ(deployment.halted, (Failure{Fault::kStart, "why"}));
  EXPECT_EQ(deployment.change, Change::kUpscale);
  EXPECT_TRUE(deployment.last_good && deployment.completed && deployment.deleting);
  const AppIntent& intent = app.intent;
  EXPECT_EQ(std::tie(intent.submission.config.name, intent.submission.revision, intent.import_epoch,
                     intent.imported->description, intent.failure, intent.docs_path,
                     intent.proven_prefix, intent.deleting),
            std::tuple("a", 6, 5, "{}", "how", "/docs", "/old", true));
}

TEST(Records, WritesItsFormat) {
  EXPECT_EQ(EncodeRecord(ClusterRecord{200}),
            R"({"epochs_reserved":200,"format":1,"type":"cluster"})");
}

TEST(Records, RefusesANewerFormatAndDamage) {
  EXPECT_THAT([] { DecodeRecord(R"({"format":2,"type":"cluster"})"); },
              ThrowsMessage<Error>(HasSubstr("newer Muster")));
  for (const char* text : {"", "[]", R"({"type":"cluster"})", R"({"format":1,"type":"other"})",
                           R"({"format":1,"type":"slot","id":7})"}) {
    EXPECT_THROW(DecodeRecord(text), Error) << text;
  }
}

TEST(Records, SlotKeysDifferWhateverTheNames) {
  EXPECT_NE(SlotKey({"a/b", "c", {}}), SlotKey({"a", "b/c", {}}));
  EXPECT_NE(SlotKey({"a", "b", {1, 0}}), SlotKey({"a", "b", {2, 0}}));
}

TEST(Records, SurvivorsAreLeftAloneWhenTheClustersRecordIsLost) {
  Cluster cluster("c", 1, {});
  const protocol::Inventory inventory{.held = {{.epoch = 1, .seats = {{.node = "a"}}}}};
  EXPECT_THAT([&] { std::ignore = cluster.Recover({}, inventory, {}); },
              ThrowsMessage<Error>(HasSubstr("records are missing")));
}

TEST(ReplicaIds, NeverRepeat) {
  std::set<ReplicaId> ids;
  for (Epoch epoch = 1; epoch <= 5000; ++epoch) {
    for (const int member : {0, 1}) ids.insert(ReplicaIdOf("k3x9", epoch, member));
  }
  EXPECT_EQ(ids.size(), 10'000);
  EXPECT_THAT(*ids.begin(), testing::MatchesRegex("[a-z0-9]{8}"));
}

}  // namespace
}  // namespace muster::core
