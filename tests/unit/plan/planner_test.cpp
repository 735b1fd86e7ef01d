// What the simulator's world lacks: several clusters, others' bookings, autoscaling and size.
#include "plan/planner.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "plan/model_service.h"
#include "plan/wording.h"

namespace muster::plan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Epoch kTaskEpoch = Epoch{1} << 40;
constexpr const char* kOld = "old";

spec::Resources Cpus(int count) { return {{"CPU", count * spec::kResourceUnit}}; }

spec::Submission Server(const std::string& options) {
  const std::string all = fmt::format(R"({{"command":["serve"],{}}})", options);
  return {.config = {.name = "app", .deployments = {{.name = "server", .options = all}}}};
}

// A service that has come to rest with `app` on equal nodes.
Question Running(const spec::Submission& app, int nodes, int cpus) {
  Question question{.record = {.intent = {.apps = {app}}, .fleet = {.clusters = {{.id = kOld}}}}};
  for (int node = 0; node < nodes; ++node) {
    question.nodes.push_back({fmt::format("n{}", node), Cpus(cpus)});
  }
  Stage stage{.agenda = Agenda(Time()),
              .engine = ModelEngine(question.nodes),
              .descriptions = Descriptions(question),
              .checkpoint = [] {}};
  ModelService model(stage, question);
  model.RunUntilQuiet();
  Snapshot& snapshot =
      question.clusters.emplace_back(TakeSnapshot(model.clusters().at(kOld).state(), {}));
  for (const protocol::ReservationHeld& held : snapshot.held) {
    snapshot.floor.bookings.push_back(
        {held.epoch, {{held.nodes[0], "application 'app'", Cpus(1)}}});
  }
  ++question.record.revision;
  return question;
}

Plan PlanOf(const Question& question) {
  return Foresee(question, [] {});
}

std::vector<std::string> LinesOf(const Plan& plan) {
  std::vector<std::string> lines;
  lines.reserve(plan.changes.size());
  for (const Change& change : plan.changes) {
    lines.push_back(
        fmt::format("{} {} {}", change.cluster, NameOf(change.action), RankList(change.replicas)));
  }
  return lines;
}

TEST(Planner, AnIncrementalUpgradeNeedsOnlyItsSurge) {
  Question question = Running(Server(R"("num_replicas":8)"), 1, 10);
  question.record.intent.cluster.identity = R"({"image":"new"})";
  question.record.fleet.clusters[0].kept = {.apps = question.record.intent.apps};
  const Plan at_once = PlanOf(question);
  EXPECT_EQ(at_once.traffic, Switch::kStalled);
  EXPECT_THAT(LinesOf(at_once), ElementsAre("new start 0-1", "new wait 2-7"));
  EXPECT_EQ(at_once.missing, Cpus(6));

  question.record.intent.service.upgrade = {spec::UpgradeType::kIncremental, 25, 5};
  const Plan in_steps = PlanOf(question);
  EXPECT_EQ(in_steps.traffic, Switch::kUpgrade);
  EXPECT_THAT(LinesOf(in_steps), ElementsAre("new start 0-7", "old stop 0-7"));
  EXPECT_EQ(in_steps.spare, Cpus(2));
}

TEST(Planner, ActorsKeepTheirRoomAndIdleWishesOfTasksTakeNone) {
  Question question = Running(Server(R"("num_replicas":1)"), 2, 1);
  question.drain = {"n0"};
  const protocol::ReservationRequest task{
      .epoch = kTaskEpoch, .bundles = {{Cpus(1)}}, .pool = "workers"};
  EXPECT_THAT(TakeSnapshot({}, {.waiting = {task}}).floor.waiting, IsEmpty());
  EXPECT_EQ(NoteOf(PlanOf(question).changes.at(0)), "from n0 to n1");

  question.clusters[0].floor.bookings.push_back({kTaskEpoch, {{"n1", "", Cpus(1)}}});
  EXPECT_THAT(LinesOf(PlanOf(question)), ElementsAre("old wait 0"));
  question.drain = {"n1"};
  EXPECT_THAT(PlanOf(question).warnings, ElementsAre(HasSubstr("1 booking of tasks")));
}

TEST(Planner, ADrainWithNoTimeLeftStopsFirstAndLeavesAGap) {
  Question question = Running(Server(R"("num_replicas":1)"), 2, 1);
  question.drain = {"n0", question.now};
  const Plan plan = PlanOf(question);
  EXPECT_THAT(LinesOf(plan), ElementsAre("old move 0", "old gap "));
  EXPECT_TRUE(plan.changes.at(0).stops_first);
}

TEST(Planner, NodesAreNotCertainIfTwoImportsRace) {
  Question question = Running(Server(R"("num_replicas":1)"), 2, 4);
  const auto add = [&](const std::string& name) {
    question.record.intent.apps.push_back(
        {.config = {.name = name, .route_prefix = "/" + name}, .code = {.import_path = "a:b"}});
  };
  add("first");
  EXPECT_FALSE(PlanOf(question).races);
  add("second");
  EXPECT_TRUE(PlanOf(question).races);

  // Now there is room for only one of them.
  question.nodes = {{"n0", Cpus(2)}};
  EXPECT_THAT(PlanOf(question).warnings, testing::Contains(HasSubstr("Room is short")));
}

TEST(Planner, AnAutoscaledDeploymentKeepsItsSize) {
  const std::string scaling =
      R"("autoscaling_config":{"min_replicas":0,"initial_replicas":3,"max_replicas":9})";
  Question question = Running(Server(scaling), 2, 4);
  question.record.intent.apps = {Server(scaling + R"(,"max_ongoing_requests":9)")};
  // Long enough for an idle deployment to shrink.
  question.drain = {"n1", Time(std::chrono::hours(5))};
  const Plan plan = PlanOf(question);
  EXPECT_EQ(SummaryOf(plan), "This would move 1 replica and reconfigure 2.");
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("keeps it at 3 replicas")));
}

TEST(Planner, OnKubernetesAGroupsLabelIsNotLookedForOnNodes) {
  Question question = Running(Server(R"("num_replicas":1)"), 1, 2);
  question.record.intent.apps = {Server(R"("ray_actor_options":{"label_selector":{"pool":"a"}})")};
  EXPECT_THAT(LinesOf(PlanOf(question)), ElementsAre("old wait 0"));
  question.clusters[0].floor.kubernetes = true;
  question.clusters[0].floor.group_labels = {"pool"};
  const Plan plan = PlanOf(question);
  EXPECT_THAT(LinesOf(plan), ElementsAre("old restart 0"));
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("kube-scheduler chooses")));
}

TEST(Planner, TheWorkOfARestartGrowsInStepWithItsReplicas) {
  constexpr int kReplicas = 1000;
  Question question = Running(Server(fmt::format(R"("num_replicas":{})", kReplicas)), 10, 120);
  ++question.record.intent.apps[0].code.restarts;
  int steps = 0;
  const Plan plan = Foresee(question, [&] { ++steps; });
  EXPECT_THAT(LinesOf(plan), ElementsAre("old restart 0-999"));
  EXPECT_EQ(plan.spare, Cpus(200));
  EXPECT_LT(steps, 20 * kReplicas);
}

}  // namespace
}  // namespace muster::plan
