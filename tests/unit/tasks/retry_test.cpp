// Where attempts go, rule by rule.
#include "fixture.h"

namespace muster::task_sim {
namespace {

using Retries = Cluster;
using FirstAttempts = Cluster;

constexpr const char* kFastOrSlow =
    R"({"label_selector": {"speed": "fast"},
        "fallback_strategy": [{"label_selector": {"speed": "slow"}}]})";

TEST_F(Retries, MoveOffTheNodeWhereTheWorkerDied) {
  AddNode("a");
  AddNode("b");
  const LeaseId first = Ask();
  ASSERT_EQ(NodeOf(first), "a");
  EXPECT_EQ(NodeOf(CrashAndRetry(first)), "b");
}

TEST_F(Retries, StayAtOnceWhenTheOtherNodeIsFull) {
  AddNode("a");
  AddNode("b");
  Ask(On("b"));
  EXPECT_EQ(NodeOf(CrashAndRetry(Ask())), "a");
}

TEST_F(Retries, TakeANodeWithOnlyAnIdleWorkerForAvailable) {
  AddNode("a");
  AddNode("b");
  Release(Ask(On("b", false, R"(, "runtime_env": {"env_vars": {"OTHER": "pool"}})")));
  EXPECT_EQ(NodeOf(CrashAndRetry(Ask())), "b");
}

TEST_F(Retries, KeepTheirResourcesAndSelector) {
  AddNode("a", 2, {{"speed", "fast"}});
  AddNode("b", 2, {{"speed", "slow"}});
  AddNode("c", 1, {{"speed", "fast"}});
  const LeaseId first = Ask(R"({"num_cpus": 2, "label_selector": {"speed": "fast"}})");
  EXPECT_EQ(NodeOf(CrashAndRetry(first)), "a");
}

TEST_F(Retries, MoveWithinTheirTier) {
  AddNode("a", 1, {{"speed", "fast"}});
  AddNode("b", 1, {{"speed", "slow"}});
  AddNode("c", 1, {{"speed", "fast"}});
  EXPECT_EQ(NodeOf(CrashAndRetry(Ask(kFastOrSlow))), "c");
}

TEST_F(Retries, NeverFallBackWhileTheFailedNodeIsFreeInAnEarlierTier) {
  AddNode("a", 1, {{"speed", "fast"}});
  AddNode("b", 1, {{"speed", "slow"}});
  EXPECT_EQ(NodeOf(CrashAndRetry(Ask(kFastOrSlow))), "a");
}

TEST_F(Retries, AvoidTheFailedNodeInALaterTierToo) {
  AddNode("a", 1, {{"speed", "fast"}});
  AddNode("b", 1, {{"speed", "slow"}});
  AddNode("c", 1, {{"speed", "slow"}});
  Ask(On("a"));
  const LeaseId first = Ask(kFastOrSlow);
  ASSERT_EQ(NodeOf(first), "b");
  EXPECT_EQ(NodeOf(CrashAndRetry(first)), "c");
}

TEST_F(Retries, ObeyHardAffinity) {
  AddNode("a");
  AddNode("b");
  EXPECT_EQ(NodeOf(CrashAndRetry(Ask(On("a")))), "a");
}

TEST_F(Retries, PutTheHintBeforeSoftAffinity) {
  AddNode("first");
  AddNode("recorder", 0);
  AddNode("second");
  const LeaseId first = Ask(On("first", true));
  ASSERT_EQ(NodeOf(first), "first");
  EXPECT_EQ(NodeOf(CrashAndRetry(first)), "second");
}

TEST_F(Retries, PreferButDoNotAwaitTheNodeOfTheirSoftAffinity) {
  AddNode("a");
  AddNode("b");
  AddNode("c");
  EXPECT_EQ(NodeOf(Ask(On("c", true), "a")), "c");
  EXPECT_EQ(NodeOf(Ask(On("c", true), "a")), "b");
}

TEST_F(Retries, PutTheHintBeforeSoftLabelsAndKeepHardOnes) {
  AddNode("a", 1, {{"zone", "y"}});
  AddNode("b", 1, {{"zone", "x"}});
  AddNode("c", 1, {{"zone", "x"}, {"disk", "ssd"}});
  const LeaseId first = Ask(R"({"scheduling_strategy": {"node_labels": {
      "hard": {"zone": {"not_in": ["y"]}}, "soft": {"disk": {"exists": true}}}}})");
  ASSERT_EQ(NodeOf(first), "c");
  EXPECT_EQ(NodeOf(CrashAndRetry(first)), "b");
}

TEST_F(Retries, PutTheHintBeforeTheTurnOfSpread) {
  AddNode("a");
  AddNode("b");
  EXPECT_EQ(NodeOf(Ask(R"({"scheduling_strategy": "SPREAD"})", "a")), "b");
}

TEST_F(Retries, RememberOneNode) {
  AddNode("a");
  AddNode("b");
  AddNode("c");
  const LeaseId second = CrashAndRetry(Ask());
  ASSERT_EQ(NodeOf(second), "b");
  EXPECT_EQ(NodeOf(CrashAndRetry(second)), "a");
}

TEST_F(Retries, SteerNoOtherTask) {
  AddNode("a");
  AddNode("b");
  const LeaseId retry = CrashAndRetry(Ask());
  EXPECT_EQ(driver.leases.at(retry).granted.value().reuse_for, 0ms);
  Release(retry);
  const LeaseId next = Ask();
  EXPECT_EQ(NodeOf(next), "a");
  EXPECT_GT(driver.leases.at(next).granted.value().reuse_for, 0ms);
}

TEST_F(Retries, ShareTheWarmWorkersOfOtherAttempts) {
  AddNode("a");
  AddNode("b");
  const LeaseId warming = Ask(On("b"));
  const Epoch warm = WorkerOf(warming);
  Release(warming);
  EXPECT_EQ(WorkerOf(CrashAndRetry(Ask())), warm);
}

TEST_F(Retries, WaitInTheSameQueueAsOtherAttempts) {
  AddNode("a");
  const LeaseId running = Ask();
  const LeaseId plain = Ask();
  const LeaseId hinted = Ask("{}", "a");
  const LeaseId later = Ask();
  ASSERT_EQ(engine.waiting.size(), 3);
  const scheduler::Demand demand(engine.waiting.begin()->second);
  for (const auto& [epoch, request] : engine.waiting) {
    EXPECT_TRUE(scheduler::Demand(request) == demand);
  }
  Release(running);
  EXPECT_EQ(NodeOf(hinted), "");
  Release(plain);
  EXPECT_EQ(NodeOf(hinted), "a");
  EXPECT_EQ(NodeOf(later), "");
}

TEST_F(Retries, GetNoHintFromANodesDeath) {
  AddNode("a");
  const LeaseId first = Ask();
  engine.RemoveNode("a");
  Settle();
  EXPECT_EQ(EndOf(first).ending, Ending::kNodeDied);
  EXPECT_EQ(EndOf(first).avoid, "");
}

TEST_F(Retries, GetNoHintUnderPlacementAny) {
  AddNode("a");
  AddNode("b");
  const std::string options = On("a", true, R"(, "retry_placement": "any")");
  const LeaseId second = CrashAndRetry(Ask(options));
  EXPECT_EQ(NodeOf(second), "a");
  Release(second);
  EXPECT_EQ(NodeOf(Ask(options, "a")), "a");
}

TEST_F(Retries, KeepTheirHintThroughAControllerRestart) {
  AddNode("a");
  AddNode("b");
  const LeaseId first = Ask();
  world.controller.Crash();
  EXPECT_EQ(NodeOf(CrashAndRetry(first)), "b");
}

TEST_F(FirstAttempts, WaitForTheNodeOfTheirSoftAffinityWhileItExists) {
  AddNode("a");
  AddNode("b");
  Ask(On("a"));
  const LeaseId waiting = Ask(On("a", true));
  EXPECT_EQ(NodeOf(waiting), "");
  engine.RemoveNode("a");
  Settle();
  EXPECT_EQ(NodeOf(waiting), "b");
}

TEST_F(FirstAttempts, SpillOrFailOnABusyNodeIfTheyAskTo) {
  AddNode("a");
  AddNode("b");
  Ask(On("a"));
  const LeaseId failing = Ask(R"({"scheduling_strategy": {"node_affinity":
      {"node_id": "a", "fail_on_unavailable": true}}})");
  EXPECT_EQ(EndOf(failing).ending, Ending::kUnschedulable);
  EXPECT_EQ(NodeOf(Ask(R"({"scheduling_strategy": {"node_affinity":
      {"node_id": "a", "soft": true, "spill_on_unavailable": true}}})")),
            "b");
}

TEST_F(FirstAttempts, FailUnderHardAffinityToAMissingOrSmallNode) {
  AddNode("a");
  EXPECT_THAT(EndOf(Ask(On("z"))).reason, HasSubstr("node 'z', which does not exist"));
  EXPECT_EQ(EndOf(Ask(On("a", false, R"(, "num_cpus": 2)"))).ending, Ending::kUnschedulable);
}

TEST_F(FirstAttempts, GoRoundTheNodesUnderSpread) {
  AddNode("a", 4);
  AddNode("b", 0);
  AddNode("c", 4);
  std::string nodes;
  for (int i = 0; i < 4; ++i) {
    const LeaseId lease = Ask(R"({"scheduling_strategy": "SPREAD"})");
    nodes += NodeOf(lease);
    Release(lease);
  }
  EXPECT_EQ(nodes, "acac");
}

}  // namespace
}  // namespace muster::task_sim
