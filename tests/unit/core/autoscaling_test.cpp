// The autoscaler's arithmetic and its delays, on a core whose replicas start at once.
#include <deque>

#include <gmock/gmock.h>

#include "core/cluster.h"
#include "core/status.h"

namespace muster::core {
namespace {

using std::chrono::seconds;

class Autoscaler : public testing::Test {
 protected:
  // `config` is the body of an autoscaling_config.
  void Deploy(const std::string& config, std::optional<double> capacity = std::nullopt) {
    const spec::DeploymentOverride server{
        "Server", R"({"command":["server"],"autoscaling_config":{)" + config + "}}"};
    const spec::Submission app{.config = {.deployments = {server}}};
    Feed(protocol::Target{.apps = {app}, .capacity = capacity});
    ASSERT_EQ(StatusOf(cluster_.state(), now_).apps.front().deployments.size(), 1);
    Report(0, Duration::zero());
  }

  // Keeps up a load, reported each second, and returns the count at the end.
  int After(int duration_s, double load) {
    for (int second = 0; second < duration_s; ++second) {
      const Time next = now_ + seconds(1);
      while (wake_at_ && *wake_at_ < next) {
        now_ = *wake_at_;
        Feed(Wake{});
      }
      now_ = next;
      Report(load, seconds(1));
    }
    return Count();
  }

  int Count() {
    return StatusOf(cluster_.state(), now_).apps.front().deployments.front().target_replicas;
  }

  void Report(double load, Duration span) {
    Feed(GatewayLoad{"g", {"default", load, span, static_cast<int>(load)}});
  }

  [[nodiscard]] bool Idle() const { return !cluster_.state().scaling_alarms.Next(); }

 private:
  void Feed(const Input& first) {
    for (std::deque<Input> inbox{first}; !inbox.empty(); inbox.pop_front()) {
      const Step step = cluster_.Handle(inbox.front(), now_);
      wake_at_ = step.wake_at;
      for (const Command& command : step.commands) {
        if (const auto* reserve = std::get_if<Reserve>(&command)) {
          inbox.emplace_back(protocol::ReservationHeld{reserve->request.epoch, {{.node = "a"}}});
          inbox.emplace_back(protocol::RunnerReported{.epoch = reserve->request.epoch});
        } else if (const auto* to = std::get_if<SendOrders>(&command)) {
          const protocol::Report ready{protocol::Phase::kReady, true, 1, to->orders.settings};
          inbox.emplace_back(protocol::RunnerReported{.epoch = to->epoch, .report = ready});
        }
      }
    }
  }

  Cluster cluster_{"c", 1, {"g"}};
  Time now_ = Time() + seconds(1000);
  std::optional<Time> wake_at_;
};

TEST_F(Autoscaler, KeepsRaysDefaultDelays) {
  Deploy(R"("max_replicas":10,"look_back_period_s":1,"metrics_interval_s":1)");
  EXPECT_EQ(After(30, 8), 1);
  EXPECT_EQ(After(1, 8), 4);
  EXPECT_EQ(After(600, 0), 4);
  EXPECT_EQ(After(1, 0), 1);
  After(2, 0);
  EXPECT_TRUE(Idle());
}

TEST_F(Autoscaler, ABurstThatIsShorterThanTheDelayChangesNothing) {
  Deploy(R"("max_replicas":10,"look_back_period_s":1,"upscale_delay_s":5)");
  for (int burst = 0; burst < 5; ++burst) {
    After(4, 20);
    EXPECT_EQ(After(1, 1), 1);
  }
}

TEST_F(Autoscaler, ALoadThatHoversAtABoundaryDoesNotCycle) {
  Deploy(R"("max_replicas":10,"initial_replicas":2,"look_back_period_s":1,)"
         R"("upscale_delay_s":0,"downscale_delay_s":0)");
  for (const double load : {4.1, 3.9, 4.15, 4.0, 3.85, 4.1}) EXPECT_EQ(After(1, load), 2) << load;
  EXPECT_EQ(After(1, 5), 3);
  EXPECT_EQ(After(1, 4.1), 3);
}

TEST_F(Autoscaler, FactorsSmoothEachStepButNeverStallIt) {
  Deploy(R"("max_replicas":20,"look_back_period_s":1,"upscale_delay_s":2,"downscale_delay_s":2,)"
         R"("upscaling_factor":0.5,"downscaling_factor":0.01)");
  EXPECT_EQ(After(3, 18), 5);
  EXPECT_EQ(After(3, 18), 7);
  EXPECT_EQ(After(30, 18), 9);
  EXPECT_EQ(After(3, 2), 8);
}

TEST_F(Autoscaler, TheLastReplicaHasADelayOfItsOwn) {
  Deploy(R"("min_replicas":0,"max_replicas":4,"initial_replicas":4,"look_back_period_s":1,)"
         R"("downscale_delay_s":2,"downscale_to_zero_delay_s":60)");
  EXPECT_EQ(After(3, 0), 1);
  EXPECT_EQ(After(58, 0), 1);
  EXPECT_EQ(After(3, 0), 0);
  Report(1, Duration::zero());
  EXPECT_EQ(Count(), 1);
}

TEST_F(Autoscaler, ATrickleKeepsTheLastReplica) {
  Deploy(R"("min_replicas":0,"max_replicas":4,"initial_replicas":1,"downscale_delay_s":5)");
  for (int request = 0; request < 5; ++request) {
    After(1, 0.0001);
    EXPECT_EQ(After(20, 0), 1);
  }
}

TEST_F(Autoscaler, TheHighestOrLowestLoadCanStandInForTheMean) {
  const std::string config = R"("max_replicas":10,"look_back_period_s":10,"upscale_delay_s":0,)"
                             R"("downscale_delay_s":0,"aggregation_function":)";
  Deploy(config + R"("min")");
  After(10, 2);
  EXPECT_EQ(After(9, 10), 1);
  EXPECT_EQ(After(1, 10), 5);
  Deploy(config + R"("max")");
  EXPECT_EQ(After(9, 2), 5);
  EXPECT_EQ(After(1, 2), 1);
}

TEST_F(Autoscaler, NewBoundsKeepTheCountWithinThemAndANewInitialCountResetsIt) {
  Deploy(R"("max_replicas":10,"initial_replicas":2,"upscale_delay_s":0)");
  EXPECT_EQ(After(60, 12), 6);
  Deploy(R"("max_replicas":8,"initial_replicas":2)");
  EXPECT_EQ(Count(), 6);
  Deploy(R"("max_replicas":4,"initial_replicas":2)");
  EXPECT_EQ(Count(), 4);
  Deploy(R"("max_replicas":4,"initial_replicas":3)");
  EXPECT_EQ(Count(), 3);
}

TEST(Sizing, AHaltUndoesWhatItsReleaseTookAway) {
  EXPECT_EQ(Restored({}, {.scale = 5, .autoscaled = 6}), (Sizing{.scale = 5, .autoscaled = 6}));
  EXPECT_EQ(Restored({.scale = 2, .autoscaled = 8}, {.scale = 5, .autoscaled = 6}),
            (Sizing{.scale = 2, .autoscaled = 8}));
}

TEST(Sizing, AFloorHoldsWithinTheMaximumAndItsCountOutlastsIt) {
  const spec::Deployment version{.policy = {.autoscaling = spec::Autoscaling{.max_replicas = 4}}};
  const Sizing sizing = WithFloor({}, version, 9);
  EXPECT_EQ(FewestReplicasOf(version, sizing), 4);
  EXPECT_EQ(ReplicasOf(version, WithFloor(sizing, version, 0)), 4);
  EXPECT_EQ(FewestReplicasOf(version, WithFloor(sizing, version, 0)), 1);
}

TEST_F(Autoscaler, TheInitialShareIsAFloorOnlyWhileCapacityRises) {
  const std::string config = R"("max_replicas":10,"initial_replicas":10,"downscale_delay_s":2)";
  Deploy(config, 0);
  EXPECT_EQ(After(5, 0), 0);
  Deploy(config, 45);
  EXPECT_EQ(After(5, 0), 5);
  Deploy(config, 30);
  EXPECT_EQ(Count(), 3);
  EXPECT_EQ(After(5, 0), 1);
}

}  // namespace
}  // namespace muster::core
