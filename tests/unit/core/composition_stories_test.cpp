// Applications of several deployments.
#include <set>

#include "story.h"

namespace muster::sim {
namespace {

using enum Pipeline;
using protocol::AppState;
using testing::ElementsAre;
using testing::HasSubstr;

class Composition : public Story {
 protected:
  // Such as "A v1", for each deployment and version that has a process.
  std::set<std::string> Running() {
    std::set<std::string> running;
    for (const auto& [epoch, reservation] : world.engine.reservations()) {
      for (const EngineModel::Member& member : reservation.members) {
        const auto& orders = member.runner->orders();
        if (!member.runner->ProcessRuns() || orders->job != protocol::Job::kServe) continue;
        running.insert(orders->launch.deployment + " " +
                       orders->launch.code.import_path.substr(0, 2));
      }
    }
    return running;
  }

  // Runs until it is quiet. Returns each first start, as "+A v2", and each last exit, as "-A v1".
  std::vector<std::string> Changes() {
    std::vector<std::string> changes;
    for (std::set<std::string> before = Running(); world.universe.RunNext();) {
      const std::set<std::string> after = Running();
      for (const std::string& each : before) {
        if (!after.contains(each)) changes.push_back("-" + each);
      }
      for (const std::string& each : after) {
        if (!before.contains(each)) changes.push_back("+" + each);
      }
      before = after;
    }
    return changes;
  }
};

TEST_F(Composition, CalleesAreReplacedFirstAndStopLast) {
  Given({16}, {.pipeline = kToA});
  world.Deploy({.version = 2, .pipeline = kToA});
  EXPECT_THAT(Changes(), ElementsAre("+A v2", "+Model v2", "-Model v1", "-A v1"));
  ExpectSettled(world);
}

TEST_F(Composition, ADroppedCalleeStaysForItsOldCaller) {
  Given({16}, {.pipeline = kToA});
  world.Deploy({.version = 2, .pipeline = kToC});
  EXPECT_THAT(Changes(), ElementsAre("+C v2", "+Model v2", "-Model v1", "-A v1"));
  ExpectSettled(world);
}

TEST_F(Composition, DeletionAndSuspensionStopCallersFirst) {
  Given({16}, {.gangs = 3, .pipeline = kToA});
  world.SetSuspended(true);
  EXPECT_THAT(Changes(), ElementsAre("-Model v1", "-A v1"));
  world.SetSuspended(false);
  Settle();
  world.Delete("app");
  EXPECT_THAT(Changes(), ElementsAre("-Model v1", "-A v1"));
  ExpectNothingLeft(world);
}

TEST_F(Composition, AConstructorWakesItsCalleeFromZero) {
  Given({16}, {.pipeline = kToBToA, .calls_at_start = true});
  EXPECT_EQ(world.StatusOf("app").state, AppState::kRunning);
  EXPECT_GT(Reached(Probe::kWokenFromZero), 0);
}

TEST_F(Composition, ABadCalleeHaltsItsCallerBeforeThatIsTouched) {
  Given({16}, {.pipeline = kToA});
  world.Deploy({.version = 2, .flaw = Flaw::kCalleeFails, .pipeline = kToC});
  EXPECT_THAT(Changes(), testing::Each(HasSubstr("C v2")));
  EXPECT_THAT(Running(), ElementsAre("A v1", "Model v1"));
  EXPECT_THAT(Message(), HasSubstr("It calls deployment 'C', which failed to deploy."));
}

TEST_F(Composition, AHaltBringsBackTheCalleeOfTheLastGoodVersion) {
  Given({16}, {.exclusive = true, .pipeline = kToA});
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails, .exclusive = true});
  Settle();
  EXPECT_EQ(Reached(Probe::kCalleeBroughtBack), 1);
  EXPECT_THAT(Running(), ElementsAre("A v1", "Model v1"));
}

TEST_F(Composition, AnUpdateNeedsNoSpareRoom) {
  Given({3}, {.pipeline = kToA, .calls_at_start = true});
  world.Deploy({.version = 2, .pipeline = kToA, .calls_at_start = true});
  Settle();
  EXPECT_THAT(Running(), ElementsAre("A v2", "Model v2"));
}

TEST_F(Composition, ADroppedCalleeGivesUpItsRoomRatherThanDeadlock) {
  Given({4}, {.pipeline = kToA});
  world.Deploy({.version = 2, .cpus = 1, .pipeline = kToC, .calls_at_start = true});
  Settle();
  EXPECT_THAT(Running(), ElementsAre("C v2", "Model v2"));
  EXPECT_EQ(Announced("start_failed"), 0);
}

}  // namespace
}  // namespace muster::sim
