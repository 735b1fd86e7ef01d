// Custom autoscaling policies, on a core whose processes start at once.
#include <deque>
#include <tuple>

#include <gmock/gmock.h>

#include "core/cluster.h"
#include "core/status.h"
#include "protocol/policy.h"

namespace muster::core {
namespace {

using protocol::Phase;
using protocol::ScalingAnswer;
using testing::HasSubstr;

class PolicyTest : public testing::Test {
 protected:
  static constexpr const char* kOwnPolicy = R"(,"policy":{"policy_function":"m:f"})";

  // `keys` go at the end of the autoscaling_config of "D".
  void Deploy(const std::string& keys = kOwnPolicy) {
    const std::string options =
        R"({"autoscaling_config":{"max_replicas":6,"upscale_delay_s":3,"downscale_delay_s":5)";
    app.config.deployments = {{"D", options + keys + "}}"}};
    Feed(protocol::Target{.apps = {app}});
    Load(0);
  }

  void Load(int ongoing) { Feed(GatewayLoad{"g", {.app = "default", .ongoing = ongoing}}); }

  // Returns the count at the end.
  int After(int duration_s) {
    const Time end = now_ + std::chrono::seconds(duration_s);
    while (wake_at_ && *wake_at_ <= end) {
      now_ = *wake_at_;
      Feed(Wake{});
    }
    now_ = end;
    return Status().deployments.front().target_replicas;
  }

  [[nodiscard]] protocol::AppStatus Status() const {
    return StatusOf(cluster_.state(), now_).apps.front();
  }
  [[nodiscard]] std::string Message() const { return Status().deployments.front().message; }

  void Feed(const Input& first) {
    for (inbox_ = {first}; !inbox_.empty(); inbox_.pop_front()) {
      const Step step = cluster_.Handle(inbox_.front(), now_);
      wake_at_ = step.wake_at;
      for (const Command& command : step.commands) {
        if (const auto* reserve = std::get_if<Reserve>(&command)) {
          inbox_.emplace_back(protocol::ReservationHeld{reserve->request.epoch, {{.node = "a"}}});
          Reply(reserve->request.epoch, {});
        } else if (const auto* release = std::get_if<Release>(&command)) {
          std::erase(deciders, release->epoch);
          inbox_.emplace_back(protocol::ReservationGone{release->epoch});
        } else if (const auto* to = std::get_if<SendOrders>(&command)) {
          Obey(to->epoch, to->orders);
        }
      }
    }
  }

  spec::Submission app{.code = {.import_path = "m:app"}};
  std::optional<ScalingAnswer> answer = ScalingAnswer{};  // Absent while the policy hangs.
  std::vector<protocol::ScalingQuestion> questions;
  std::vector<Epoch> deciders;  // Those that run.

 private:
  void Reply(Epoch epoch, const protocol::Report& report) {
    inbox_.emplace_back(protocol::RunnerReported{.epoch = epoch, .report = report});
  }

  void Obey(Epoch epoch, const protocol::Orders& orders) {
    protocol::Report report{Phase::kReady, true, 1, orders.settings};
    if (orders.job == protocol::Job::kImport) {
      report = {.phase = Phase::kExited, .description = R"({"deployments":[{"name":"D"}]})"};
    } else if (orders.question.serial > 0) {
      questions.push_back(protocol::Decode<protocol::ScalingQuestion>(orders.question.body));
      if (answer) report.answer = {orders.question.serial, protocol::Encode(*answer)};
    } else if (orders.job == protocol::Job::kDecide) {
      deciders.push_back(epoch);
    }
    Reply(epoch, report);
  }

  Cluster cluster_{"c", 1, {"g"}};
  std::deque<Input> inbox_;
  Time now_ = Time() + std::chrono::seconds(1000);
  std::optional<Time> wake_at_;
};

TEST_F(PolicyTest, ItsCountHoldsAfterTheDelaysAndWithinTheBounds) {
  Deploy();
  answer = ScalingAnswer{.counts = {{"D", 2.1}}};
  EXPECT_EQ(After(3), 1);
  EXPECT_EQ(After(1), 3);
  answer = ScalingAnswer{.counts = {{"D", 1e300}}};
  EXPECT_EQ(After(4), 6);
  answer = ScalingAnswer{.counts = {{"D", -4}}};
  EXPECT_EQ(After(5), 6);
  EXPECT_EQ(After(1), 1);
  EXPECT_EQ(After(60), 1);
  EXPECT_EQ(Status().state, protocol::AppState::kRunning);
}

TEST_F(PolicyTest, ItIsToldTheLoadWhichAloneChangesNothing) {
  Deploy(std::string(kOwnPolicy) + R"(,"look_back_period_s":2,"min_replicas":2)");
  Load(13);
  EXPECT_EQ(After(30), 2);
  const protocol::ScalingContext context = questions.back().contexts.at(0);
  EXPECT_EQ(context.config.policy->function, "m:f");
  EXPECT_EQ(std::tie(context.target, context.fewest, context.most), std::tuple(2, 2, 6));
  EXPECT_EQ(std::tie(context.requests, context.queued), std::tuple(13, 3));
  EXPECT_EQ(context.running.size(), 2);
}

TEST_F(PolicyTest, ARequestWakesADeploymentWhateverThePolicyDoes) {
  answer.reset();
  Deploy(std::string(kOwnPolicy) + R"(,"min_replicas":0)");
  EXPECT_EQ(After(20), 0);
  Load(1);
  EXPECT_EQ(After(0), 1);
}

TEST_F(PolicyTest, AnApplicationsPolicyCoversDeploymentsWithNoneOfTheirOwn) {
  app.config.autoscaling_policy = spec::ScalingPolicy{"m:all"};
  answer = ScalingAnswer{.counts = {{"D", 4}}};
  Deploy("");
  EXPECT_EQ(After(4), 4);
  EXPECT_EQ(questions.back().app_policy->function, "m:all");
  EXPECT_EQ(After(1), 4);
  EXPECT_TRUE(questions.back().contexts.at(0).grew_at);
}

TEST_F(PolicyTest, OneThatRaisesKeepsTheCountAndShowsUntilItRecovers) {
  answer = ScalingAnswer{.counts = {{"D", 4}}};
  Deploy();
  EXPECT_EQ(After(1), 1);
  answer = ScalingAnswer{.faults = {{"D", "KeyError: 'x'"}}};
  EXPECT_EQ(After(60), 1);
  EXPECT_EQ(Message(), "It keeps its size. KeyError: 'x'");
  answer = ScalingAnswer{.counts = {{"D", 4}}};
  EXPECT_EQ(After(4), 4);
  EXPECT_EQ(Message(), "");
}

TEST_F(PolicyTest, OneThatHangsIsAskedNoMoreAndThenReplaced) {
  answer.reset();
  Deploy();
  const Epoch first = deciders.at(0);
  EXPECT_EQ(After(10), 1);
  EXPECT_THAT(Message(), HasSubstr("has run for over 10 s"));
  answer = ScalingAnswer{.counts = {{"D", 2}}};
  EXPECT_EQ(After(290), 1);
  EXPECT_EQ(questions.size(), 1);
  EXPECT_THAT(Message(), HasSubstr("no answer in 300 s"));
  EXPECT_EQ(After(5), 2);
  EXPECT_THAT(deciders, testing::ElementsAre(testing::Gt(first)));
}

TEST_F(PolicyTest, OneThatKeepsDyingIsStartedEverLessOften) {
  answer.reset();
  Deploy();
  for (const int pause_s : {1, 2, 4, 8, 16, 32, 60, 60}) {
    Feed(protocol::RunnerReported{.epoch = deciders.at(0),
                                  .report = {.phase = Phase::kExited, .failure = "SIGSEGV"}});
    EXPECT_EQ(After(pause_s - 1), 1);
    EXPECT_THAT(deciders, testing::IsEmpty());
    EXPECT_THAT(Message(), HasSubstr("SIGSEGV"));
    After(1);
  }
}

TEST_F(PolicyTest, ItsProcessFollowsTheCodeAndGoesWithThePolicy) {
  Deploy();
  const Epoch first = deciders.at(0);
  app.code.restarts = 1;
  Deploy();
  EXPECT_THAT(deciders, testing::ElementsAre(testing::Gt(first)));
  Deploy("");
  EXPECT_THAT(deciders, testing::IsEmpty());
  Deploy();
  EXPECT_EQ(deciders.size(), 1);
  Feed(protocol::Target{});
  EXPECT_THAT(deciders, testing::IsEmpty());
}

}  // namespace
}  // namespace muster::core
