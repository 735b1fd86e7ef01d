#include "pod_operator/resource_status.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace muster::service {
namespace {

class ResourceStatusTest : public testing::Test {
 protected:
  ResourceStatusTest() { Hear(1, protocol::AppState::kRunning); }

  void Hear(std::int64_t revision, protocol::AppState state, std::string message = "") {
    const protocol::ClusterStatus heard{
        .term = 1, .revision = revision, .apps = {{.state = state, .message = std::move(message)}}};
    status.controllers["a"] = {std::make_shared<protocol::ClusterStatus>(heard), ""};
  }

  // As the API server would give it back. Returns whether it had to be written.
  bool Update() {
    now += std::chrono::minutes(1);
    const kube::Json made = ResourceStatusOf({"chat"}, status, facts, stored, now);
    return made != std::exchange(stored, kube::Json::parse(made.dump()));
  }

  std::string ReasonOf(const std::string& type) {
    Update();
    for (const kube::Json& condition : stored["conditions"]) {
      if (condition["type"] == type) return condition["reason"];
    }
    return "";
  }

  ServiceStatus status{.overview = {.revision = 1,
                                    .clusters = {{.id = "a", .revision = 1, .ready = true}},
                                    .conditions = {{"Ready", true, "NonZeroServeEndpoints", ""},
                                                   {"Suspended", false, "", ""}}},
                       .active = "a",
                       .latest = "a"};
  ResourceFacts facts{.generation = 1, .ready_gateways = 2};
  kube::Json stored = kube::Json::object();
  Time now;
};

TEST_F(ResourceStatusTest, ItIsWrittenOnlyWhenItChanges) {
  Hear(1, protocol::AppState::kUnhealthy, "\xff" + std::string(10'000, 'x') + "the cause");
  EXPECT_TRUE(Update());
  EXPECT_FALSE(Update());
  EXPECT_THAT(kube::TextAt(stored, "/activeServiceStatus/applicationStatuses/default/message"),
              testing::AllOf(testing::EndsWith("the cause"), testing::SizeIs(testing::Lt(3000))));
  const kube::Json conditions = stored["conditions"];
  facts.ready_gateways = 1;
  EXPECT_TRUE(Update());
  EXPECT_EQ(stored["numServeEndpoints"], 1);
  EXPECT_EQ(stored["conditions"], conditions);
}

TEST_F(ResourceStatusTest, ANewOperatorChangesNothingBeforeItHasHeardTheController) {
  Update();
  status.controllers["a"] = {};
  status.overview.clusters[0].ready = false;
  status.overview.conditions[0] = {"Ready", false, "ZeroServeEndpoints", "no status"};
  EXPECT_FALSE(Update());
}

TEST_F(ResourceStatusTest, ReadyFirstNeedsAllApplicationsAndThenOnlyAWayToServe) {
  status.overview.clusters[0].ready = false;
  EXPECT_EQ(ReasonOf("Ready"), "Initializing");
  status.overview.clusters[0].ready = true;
  EXPECT_EQ(ReasonOf("Ready"), "NonZeroServeEndpoints");
  status.overview.clusters[0].ready = false;
  EXPECT_EQ(ReasonOf("Ready"), "NonZeroServeEndpoints");
  facts.ready_gateways = 0;
  EXPECT_EQ(ReasonOf("Ready"), "ZeroServeEndpoints");
  EXPECT_EQ(stored["serviceStatus"], "");
}

TEST_F(ResourceStatusTest, AGenerationIsObservedOnceTheStatesAreItsOwn) {
  Update();
  facts.generation = status.overview.clusters[0].revision = 2;
  Update();
  EXPECT_EQ(stored["observedGeneration"], 1);
  Hear(2, protocol::AppState::kDeploying);
  Update();
  EXPECT_EQ(stored["observedGeneration"], 2);
}

TEST_F(ResourceStatusTest, ARejectedSpecLeavesAServingServiceReady) {
  facts.rejection = "unknown key";
  EXPECT_EQ(ReasonOf("SpecRejected"), "ValidationFailed");
  EXPECT_EQ(ReasonOf("Ready"), "NonZeroServeEndpoints");
  status.overview.revision = 0;
  EXPECT_EQ(ReasonOf("Ready"), "ValidationFailed");
  facts.rejection.clear();
  EXPECT_EQ(ReasonOf("SpecRejected"), "");
}

}  // namespace
}  // namespace muster::service
