#include "tasks/options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "tasks/records.h"

namespace muster::tasks {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Options, HaveRaysDefaults) {
  const TaskOptions task = ParseTaskOptions(R"({"num_gpus": null})").value.value();
  EXPECT_EQ(AmountsOf(task.needs.resources), (protocol::Amounts{{"CPU", 1}}));
  EXPECT_EQ(task.terms.max_retries, 3);
  EXPECT_EQ(task.terms.max_calls, 0);
  EXPECT_EQ(ParseTaskOptions(R"({"num_gpus": 0.5})").value.value().terms.max_calls, 1);
  EXPECT_EQ(ParseTaskOptions(R"({"num_gpus": 1, "max_calls": 0})").value.value().terms.max_calls,
            0);
}

TEST(Options, GiveAnActorACpuOnceItStatesAnyResource) {
  const auto held = [](const char* text) {
    return AmountsOf(ParseActorOptions(text).value.value().needs.resources);
  };
  EXPECT_TRUE(held("{}").empty());
  EXPECT_EQ(held(R"({"num_cpus": 1})"), (protocol::Amounts{{"CPU", 1}}));
  EXPECT_EQ(held(R"({"num_gpus": 1})"), (protocol::Amounts{{"CPU", 1}, {"GPU", 1}}));
}

TEST(Options, HoldEveryTierToTheAcceleratorType) {
  const Needs needs = ParseTaskOptions(R"({"accelerator_type": "L4", "label_selector": {"a": "b"},
      "fallback_strategy": [{"label_selector": {}}]})")
                          .value.value()
                          .needs;
  ASSERT_EQ(needs.tiers.size(), 2);
  for (const auto& tier : needs.tiers) EXPECT_THAT(tier.back().values, ElementsAre("L4"));
}

TEST(Options, NameTheirFaults) {
  const auto expect = [](const auto& checked, const char* fault) {
    EXPECT_THAT(checked.errors, testing::Contains(HasSubstr(fault)));
  };
  expect(ParseTaskOptions(R"({"max_retry": 1})"), "did you mean 'max_retries'");
  expect(ParseTaskOptions(R"({"max_retries": -2})"), "'max_retries' must be");
  expect(ParseTaskOptions(R"({"max_restarts": 1})"), "unknown key 'max_restarts'");
  expect(ParseTaskOptions(R"({"resources": {"CPU": 1}})"), "use 'num_cpus'");
  expect(ParseTaskOptions(R"({"num_returns": "streaming"})"), "a generator task");
  expect(ParseTaskOptions(R"({"runtime_env": {"conda": "x"}})"), "does not support");
  expect(ParseTaskOptions(R"({"retry_placement": "far"})"), "'retry_placement' must be");
  expect(ParseTaskOptions(R"({"scheduling_strategy": "PACK"})"), "'scheduling_strategy' must be");
  expect(ParseTaskOptions(R"({"scheduling_strategy": {"node_labels": {}}})"), "a hard or a soft");
  expect(
      ParseTaskOptions(R"({"scheduling_strategy": {"node_labels": {"hard": {"a": {"in": []}}}}})"),
      "at least one value");
  expect(ParseTaskOptions("[]"), "must be a mapping");
  expect(ParseTaskOptions(std::string(300'000, ' ')), "longer than 256 KiB");
  expect(ParseActorOptions(R"({"get_if_exists": true})"), "need a 'name'");
  expect(ParseActorOptions(R"({"lifetime": "forever"})"), "'lifetime' must be");
  expect(ParseActorOptions(R"({"concurrency_groups": {"io": 2}})"), "concurrency groups");
  expect(ParseGroupOptions(R"({"bundles": []})"), "at least one bundle");
  expect(ParseGroupOptions(R"({"bundles": [{"CPU": 0}]})"), "more than 0");
}

TEST(Records, FromANewerMusterAreRefused) {
  const Record record = ActorRecord{.id = "a1", .incarnation = 2};
  EXPECT_EQ(KeyOf(record), "tasks/actor/a1");
  EXPECT_EQ(std::get<ActorRecord>(DecodeRecord(EncodeRecord(record))).incarnation, 2);
  EXPECT_THROW(DecodeRecord(R"({"format": 2, "type": "actor"})"), Error);
}

}  // namespace
}  // namespace muster::tasks
