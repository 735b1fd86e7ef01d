#include "cli/commands.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cli/completion.h"

namespace muster::cli {
namespace {

void ExpectExamples(const Command& command, const std::string& line) {
  EXPECT_THAT(command.examples, testing::Contains(testing::HasSubstr(line)));
  for (const Command& inner : command.commands) {
    if (!inner.summary.empty()) ExpectExamples(inner, fmt::format("{} {}", line, inner.name));
  }
}

TEST(Commands, EachHasAnExampleOfItself) { ExpectExamples(AllCommands(), "muster"); }

Expected NextAfter(const std::vector<std::string>& words) {
  return WhatComesNext(AllCommands(), words);
}

TEST(Completion, OffersCommandsAndOptionsButNoHiddenOnes) {
  using testing::AllOf;
  using testing::Contains;
  using testing::Not;
  EXPECT_THAT(NextAfter({""}).words, AllOf(Contains("deploy"), Not(Contains("check-options"))));
  EXPECT_THAT(NextAfter({"node", ""}).words, Contains("drain"));
  EXPECT_THAT(NextAfter({"run", "-"}).words,
              AllOf(Contains("--reload"), Not(Contains("--owner-pid"))));
  EXPECT_THAT(NextAfter({"logs", "chat", ""}).words, Contains("--follow"));
}

TEST(Completion, KnowsAValueFromAPositional) {
  EXPECT_EQ(NextAfter({"logs", "--deployment", ""}).value, Value::kDeployment);
  EXPECT_EQ(NextAfter({"logs", "-n", "3", "--follow", ""}).value, Value::kApp);
  const Expected node = NextAfter({"node", "drain", "--address=localhost:1", ""});
  EXPECT_EQ(node.value, Value::kNode);
  EXPECT_EQ(node.address, "localhost:1");
}

}  // namespace
}  // namespace muster::cli
