#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "pod_operator/event_budget.h"
#include "pod_operator/pod_views.h"
#include "pod_operator/traffic_round.h"
#include "service/service.h"

namespace muster::service {
namespace {

using protocol::ClusterTraffic;

TEST(TrafficRoundTest, ASplitHoldsOnlyOnceEveryLiveGatewayHasIt) {
  const protocol::Split before{.active = "a"};
  const protocol::Split after{.active = "b", .retiring = {"a"}};
  TrafficRound round;
  round.Begin(after);
  round.Note("one", {after, {{"a", 1, 10, 1}, {"b", 2, 0, 0}}});
  round.Note("two", {before, {{"a", 9, 5, 0}}});
  EXPECT_FALSE(round.Conclude({"one", "two"}));
  round.Note("two", {after, {{"a", 3, 1, 0}, {"b", 0, 0, 0}}});
  const protocol::TrafficReport sum = round.Conclude({"one", "two"}).value();
  EXPECT_EQ(sum.split, after);
  EXPECT_THAT(sum.clusters,
              testing::ElementsAre(ClusterTraffic{"b", 2, 0, 0}, ClusterTraffic{"a", 4, 16, 1}));
  EXPECT_FALSE(round.Conclude({"one", "two"}));
}

TEST(TrafficRoundTest, EachRoundNeedsFreshAnswersButNoneFromTheDead) {
  const protocol::Split split{.active = "a"};
  TrafficRound round;
  round.Note("one", {split, {{"a", 7, 2, 0}}});
  round.Begin(split);
  EXPECT_FALSE(round.Conclude({"one"}));
  EXPECT_THAT(round.Conclude({}).value().clusters,
              testing::ElementsAre(ClusterTraffic{"a", 0, 2, 0}));
}

// How many clusters were made in ten minutes in which no controller has answered.
int ClustersAfterSilence(bool excused) {
  int made = 0;
  Service service([&] { return std::to_string(++made); });
  ServiceRecord record;
  for (Time now; now < Time(std::chrono::minutes(10)); now += Duration(250)) {
    if (excused) service.ExcuseSilence(now);
    record = service.Handle(record, ControllerReplied{"1"}, now).record.value_or(record);
  }
  return made;
}

TEST(OutageTest, AnExcusedSilenceLeadsToNoFailover) {
  EXPECT_EQ(ClustersAfterSilence(/*excused=*/false), 2);
  EXPECT_EQ(ClustersAfterSilence(/*excused=*/true), 1);
}

TEST(EventBudgetTest, ItAllowsABurstAndThenATrickleWithNoRepeats) {
  EventBudget budget;
  const Time start(std::chrono::hours(1));
  int admitted = 0;
  for (int count = 0; count < 100; ++count) {
    admitted += budget.Admit({.message = std::to_string(count)}, start) ? 1 : 0;
  }
  EXPECT_EQ(admitted, EventBudget::kBurst);
  EXPECT_FALSE(budget.Admit({.message = "0"}, start + EventBudget::kRefill));
  EXPECT_TRUE(budget.Admit({.message = "new"}, start + EventBudget::kRefill));
  EXPECT_FALSE(budget.Admit({.message = "newer"}, start + EventBudget::kRefill));
  EXPECT_TRUE(budget.Admit({.message = "0"}, start + EventBudget::kRepeatAfter));
  EXPECT_EQ(EventReasonOf("cluster_switched"), "ClusterSwitched");
}

TEST(PodSightingTest, OnlyThePodsOfClustersThatAreGoneAreLeftOver) {
  const Fleet fleet{.clusters = {{.id = "live"}, {.id = "old", .role = Role::kDeleting}}};
  EXPECT_FALSE(IsLeftOver({.role = "replica", .cluster = "live"}, fleet));
  EXPECT_FALSE(IsLeftOver({.role = "gateway"}, fleet));
  EXPECT_FALSE(IsLeftOver({.cluster = "unknown"}, fleet));
  EXPECT_TRUE(IsLeftOver({.role = "controller", .cluster = "old"}, fleet));
  EXPECT_TRUE(IsLeftOver({.role = "replica", .cluster = "unknown"}, fleet));
}

TEST(PodSightingTest, ANodeCountsWhatItsReplicasRequest) {
  const PodSighting pod = SightPod(kube::Json::parse(R"({
      "metadata": {"labels": {"muster.dev/role": "replica"}},
      "spec": {"nodeName": "n", "containers": [{"resources": {"requests": {"cpu": "500m"}}}]},
      "status": {"containerStatuses":
        [{"state": {"waiting": {"reason": "ErrImagePull", "message": "no such tag"}}}]}})"));
  EXPECT_EQ(pod.trouble, "ErrImagePull: no such tag");
  const api::Node node = NodeViewOf(kube::Json::parse(R"({"metadata": {"name": "n"},
      "spec": {"unschedulable": true},
      "status": {"allocatable": {"cpu": "4", "pods": "110", "nvidia.com/gpu": "2"}}})"),
                                    {{"a", pod}, {"b", pod}});
  EXPECT_EQ(node.resources, (std::map<std::string, double>{{"CPU", 4}, {"GPU", 2}}));
  EXPECT_EQ(node.used, (std::map<std::string, double>{{"CPU", 1}}));
  EXPECT_TRUE(node.draining);
}

TEST(PodLogTest, ACursorSkipsWhatWasReadAndAnUnfinishedLine) {
  const api::LogText first = LogTextAfter("", "T1 one\nT2 two words\nT3 thr");
  EXPECT_EQ(first.text, "one\ntwo words\n");
  EXPECT_EQ(LogTextAfter(first.cursor, "T1 one\nT2 two words\nT3 three\n").text, "three\n");
}

}  // namespace
}  // namespace muster::service
