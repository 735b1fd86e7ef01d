#include "runner/python_setup.h"

#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "base/json.h"

namespace muster::runner {
namespace {

void PutModulesOnPath(const spec::Code& code, const protocol::Layout& layout, Program& program) {
  for (const std::string& digest : code.py_modules | std::views::reverse) {
    std::string& search = program.environment["PYTHONPATH"];
    search.insert(0, (layout.Code() / digest).string() + (search.empty() ? "" : ":"));
  }
}

std::vector<std::string> InterpreterOf(const spec::Launch& launch, const Program& program) {
  if (!launch.code.setup.executable.empty()) return launch.code.setup.executable;
  if (launch.command.empty()) return {program.arguments.front()};
  const auto own = program.environment.find("MUSTER_PYTHON");
  return {own == program.environment.end() ? "python3" : own->second};
}

}  // namespace

void SetUpPython(const spec::Launch& launch, const protocol::Layout& layout, Program& program) {
  const spec::Code& code = launch.code;
  const bool is_command = !launch.command.empty();
  PutModulesOnPath(code, layout, program);
  if (code.ray_alias) program.environment["MUSTER_RAY_ALIAS"] = "1";
  if (is_command && !code.setup.packages) return;

  std::vector<std::string> words = InterpreterOf(launch, program);
  words.insert(words.end(), {"-m", code.setup.packages ? "muster._environment" : "muster._host"});
  if (is_command) words.insert(words.end(), program.arguments.begin(), program.arguments.end());
  program.arguments = std::move(words);
  // Not an argument, which any user could read: an index's address may hold a password.
  if (code.setup.packages) program.environment["MUSTER_PACKAGES"] = Dump(*code.setup.packages);
}

}  // namespace muster::runner
