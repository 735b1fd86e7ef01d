#include "core/concerns.h"

#include "core/concern_list.h"
#include "core/failure_concerns.h"
#include "protocol/wording.h"
#include "story.h"

namespace muster::sim {
namespace {

using protocol::Concern;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::StartsWith;

class Concerns : public Story {
 protected:
  std::vector<Concern> After(Duration later = {}) {
    return core::ConcernsOf(world.controller->state(), world.universe.now() + later);
  }
};

TEST_F(Concerns, ThoseWithOneCauseAreOne) {
  Given({2}, {.gangs = 200});
  const std::vector<Concern> concerns = After();
  ASSERT_THAT(concerns, ElementsAre(Field(&Concern::kind, "no_room")));
  EXPECT_EQ(concerns[0].subject, "ranks 2 to 199");
  EXPECT_EQ(concerns[0].cause, "Each needs 1 CPU: 1 node has too little free CPU.");
  EXPECT_EQ(concerns[0].cure, "Add a node, or ask for less, or run fewer replicas.");
  EXPECT_EQ(concerns[0].severity, Severity::kWarning);
}

TEST_F(Concerns, AHaltedReleaseGivesItsCauseAndWhatServes) {
  Given({3}, {.gangs = 2});
  world.Deploy({.version = 2, .flaw = Flaw::kStartFails, .gangs = 2});
  Settle();
  const std::vector<Concern> concerns = After(core::kFailureMemory);
  ASSERT_THAT(concerns,
              ElementsAre(Field(&Concern::kind, "start_failed"), Field(&Concern::kind, "halted")));
  EXPECT_THAT(concerns[0].nodes, ElementsAre("a"));
  EXPECT_THAT(concerns[1].cause, HasSubstr("the last good version serves"));
}

TEST_F(Concerns, ACalleesFailureIsNotPutDownToItsCaller) {
  Given({16}, {.pipeline = Pipeline::kToA});
  world.Deploy({.version = 2, .flaw = Flaw::kCalleeFails, .pipeline = Pipeline::kToC});
  Settle();
  std::vector<std::string> listed;
  for (const Concern& concern : After()) {
    if (concern.severity == Severity::kError)
      listed.push_back(concern.deployment + " " + concern.kind);
  }
  EXPECT_THAT(listed, ElementsAre("Model halted", "C start_failed", "C halted"));
}

TEST_F(Concerns, ALostReplicaStaysExplainedForAWhile) {
  Given({1, 1}, {.gangs = 1});
  world.engine.RemoveNode("a");
  Settle();
  const std::vector<Concern> concerns = After();
  ASSERT_THAT(concerns, ElementsAre(Field(&Concern::kind, "replica_lost")));
  EXPECT_EQ(concerns[0].severity, Severity::kInfo);
  EXPECT_THAT(concerns[0].nodes, ElementsAre("a"));
  EXPECT_THAT(After(core::kFailureMemory), ElementsAre());
}

TEST(ConcernList, StaysShortHoweverManyCausesThereAre) {
  core::ConcernList list;
  for (int gang = 0; gang < 1000; ++gang) {
    list.Add({.count = 2, .first = 4 * gang}, {.kind = "crashed"}, std::to_string(gang));
  }
  const std::vector<Concern> concerns = std::move(list).Finish();
  ASSERT_EQ(concerns.size(), core::ConcernList::kMaxOfAKind);
  EXPECT_EQ(concerns[1].subject, "gang 2 (ranks 4 to 5)");
  EXPECT_THAT(concerns.back().subject, StartsWith("996 gangs"));
  EXPECT_THAT(concerns.back().cause, HasSubstr("other causes"));
}

TEST(Roughly, UsesAtMostTwoUnits) {
  using std::chrono::seconds;
  EXPECT_EQ(protocol::Roughly(seconds(-3)), "0 s");
  EXPECT_EQ(protocol::Roughly(seconds(119)), "119 s");
  EXPECT_EQ(protocol::Roughly(seconds(185)), "3 min 5 s");
  EXPECT_EQ(protocol::Roughly(seconds(1800)), "30 min");
  EXPECT_EQ(protocol::Roughly(seconds(7805)), "2 h 10 min");
}

}  // namespace
}  // namespace muster::sim
