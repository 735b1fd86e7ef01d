#include "engine/kubernetes/plan.h"

#include <gmock/gmock.h>

#include "engine/kubernetes/reasons.h"
#include "pod_world.h"

namespace muster::engine::pods {
namespace {

using spec::kResourceUnit;
using testing::HasSubstr;
using testing::SizeIs;

constexpr std::int64_t kGibibyte = (std::int64_t{1} << 30) * kResourceUnit;

class PlanTest : public testing::Test {
 protected:
  PlanTest() {
    config.groups = {{.name = "gpu",
                      .resources = {{"CPU", 8 * kResourceUnit},
                                    {"GPU", 2 * kResourceUnit},
                                    {"memory", 32 * kGibibyte}}},
                     {.name = "cpu",
                      .resources = {{"CPU", 4 * kResourceUnit},
                                    {"memory", 8 * kGibibyte},
                                    {"marked", kResourceUnit}},
                      .labels = {{"tier", "cheap"}}},
                     {.name = "head", .runs_work = false}};
  }

  auto Plans(const spec::Resources& resources) {
    request.bundles = {{resources}};
    return PlansFor(request, config, nodes, {});
  }
  Plan Last(const spec::Resources& resources) { return std::get<Ladder>(Plans(resources)).back(); }
  std::string Refused(const spec::Resources& resources) {
    const auto refusal = std::get<Refusal>(Plans(resources));
    return refusal.reason + "; " + refusal.cure;
  }

  spec::PodConfig config;
  Nodes nodes;
  protocol::ReservationRequest request;
};

TEST_F(PlanTest, UnstatedMemoryIsTheLargerShareOfTheTemplate) {
  EXPECT_EQ(Last(Cpus(1)).pods[0].requests,
            (spec::Resources{{"cpu", kResourceUnit}, {"memory", 2 * kGibibyte}}));
  EXPECT_EQ(
      Last({{"CPU", kResourceUnit}, {"GPU", kResourceUnit}}).pods[0].requests,
      (spec::Resources{
          {"cpu", kResourceUnit}, {"nvidia.com/gpu", kResourceUnit}, {"memory", 16 * kGibibyte}}));
  EXPECT_EQ(Last({{"CPU", kResourceUnit}, {"memory", kGibibyte}}).pods[0].requests.at("memory"),
            kGibibyte);
}

TEST_F(PlanTest, AGroupIsChosenByNameLabelOrWhatItOffers) {
  EXPECT_EQ(Last(Cpus(1)).worker_group, "cpu");
  EXPECT_EQ(Last(Cpus(6)).worker_group, "gpu");
  EXPECT_EQ(Last({{"marked", kResourceUnit / 2}}).worker_group, "cpu");
  request.tiers = {{{"tier", {"cheap"}, true}}};
  EXPECT_EQ(Last(Cpus(1)).worker_group, "gpu");
  EXPECT_EQ(Last(Cpus(1)).pods[0].any_of, std::vector<spec::Selector>(1));
  request = {.worker_group = "head"};
  EXPECT_EQ(Last(Cpus(1)).worker_group, "head");
  request.worker_group = "tpu";
  EXPECT_THAT(Refused(Cpus(1)), HasSubstr("the groups are gpu, cpu, head"));
}

TEST_F(PlanTest, AFractionOfAGpuNeedsASharedResource) {
  const spec::Resources third{{"GPU", kResourceUnit / 3}};
  EXPECT_THAT(Refused(third), HasSubstr("kubernetes.sharedGpu"));
  config.shared_gpu = {"nvidia.com/gpu.shared", 4};
  EXPECT_EQ(Last(third).pods[0].requests.at("nvidia.com/gpu.shared"), 2 * kResourceUnit);
}

TEST_F(PlanTest, ACustomResourceNeedsAnExtendedOne) {
  const spec::Resources one{{"fpga", kResourceUnit}};
  EXPECT_THAT(Refused(one), HasSubstr("kubernetes.resourceNames"));
  config.resource_names["fpga"] = "example.com/fpga";
  EXPECT_EQ(Last(one).pods[0].requests, (spec::Resources{{"example.com/fpga", kResourceUnit}}));
}

TEST_F(PlanTest, PackedBundlesSumIntoOnePodAndSpreadOnesDoNot) {
  request.bundles = {{Cpus(1)}, {Cpus(2)}};
  const Plan packed = std::get<Ladder>(PlansFor(request, config, nodes, {})).back();
  ASSERT_THAT(packed.pods, SizeIs(1));
  EXPECT_EQ(packed.pods[0].part.resources, Cpus(3));

  request.strategy = spec::Strategy::kSpread;
  const Plan spread = std::get<Ladder>(PlansFor(request, config, nodes, {})).back();
  ASSERT_THAT(spread.pods, SizeIs(2));
  EXPECT_TRUE(spread.pods[0].part.seat && !spread.pods[1].part.seat);
}

TEST_F(PlanTest, FallbacksAreTriedInOrderAndThenAllAreWaitedFor) {
  config = PlainConfig();
  nodes = {{"a", ReadyNode("a", 1, {{"zone", "a"}})}, {"b", ReadyNode("b", 1, {{"zone", "b"}})}};
  const spec::Selector a{{"zone", {"a"}}};
  const spec::Selector b{{"zone", {"b"}}};
  const spec::Selector nowhere{{"zone", {"c"}}};
  request.tiers = {nowhere, a, b};
  const Ladder ladder = std::get<Ladder>(Plans(Cpus(1)));
  ASSERT_THAT(ladder, SizeIs(3));
  EXPECT_EQ(ladder[0].pods[0].any_of, std::vector<spec::Selector>{a});
  EXPECT_EQ(ladder[1].pods[0].any_of, std::vector<spec::Selector>{b});
  EXPECT_EQ(ladder[2].pods[0].any_of, request.tiers);
}

TEST(Reasons, TheSchedulersMessageIsPutInPlainWords) {
  const std::string message =
      "0/4 nodes are available: 1 node(s) were unschedulable, 1 something new, 2 Insufficient "
      "nvidia.com/gpu. preemption: 0/4 nodes are available: 4 Too many pods.";
  EXPECT_EQ(InPlainWords(message),
            "1 node is draining, 1 something new, 2 nodes have too little free nvidia.com/gpu");
  EXPECT_TRUE(BlamesOtherPods(message));
  EXPECT_FALSE(BlamesOtherPods("0/1 nodes are available: 1 node(s) had untolerated taint {a: b}."));
}

}  // namespace
}  // namespace muster::engine::pods
