#include "cli/python_tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include <fmt/core.h>

#include "base/c_strings.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/process.h"
#include "operator/intake.h"

namespace muster::cli {

Interpreter OwnInterpreter() { return {{service::OwnSurroundings().python}, CurrentEnvironment()}; }

// Not a HeldProcess: it stays in our session, so that Ctrl-C ends it too.
std::string RunPythonTool(const std::string& tool, const std::string& request,
                          const Interpreter& interpreter) {
  const std::string& python = interpreter.words.front();
  std::vector<std::string> words = interpreter.words;
  words.insert(words.end(), {"-m", "muster._tools", tool, request});
  std::vector<std::string> variables;
  for (const auto& [name, value] : interpreter.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) ThrowErrno("cannot make a pipe");
  const Fd ours(ends[0]);
  Fd theirs(ends[1]);

  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int failure =
      ::posix_spawnp(&child, python.c_str(), &actions, nullptr, NullTerminated(words).data(),
                     NullTerminated(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) ThrowErrno("cannot run " + python);

  theirs = Fd();
  std::string answer = ReadAll(ours.get(), python);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  if (status != 0 || answer.empty()) {
    throw Error(fmt::format("the {} failed: {} {}", tool, python, DescribeWaitStatus(status)));
  }
  return answer;
}

}  // namespace muster::cli
