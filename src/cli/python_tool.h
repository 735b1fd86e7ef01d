// The commands' helpers in python/muster/_tools.
#pragma once

#include <string>
#include <vector>

#include "base/process.h"

namespace muster::cli {

struct Interpreter {
  std::vector<std::string> words;  // Never empty.
  Environment environment;
};

// Our own Python, with our own variables.
Interpreter OwnInterpreter();

// Returns the tool's JSON answer. Its standard error is ours. Throws Error if it fails.
std::string RunPythonTool(const std::string& tool, const std::string& request,
                          const Interpreter& interpreter = OwnInterpreter());

}  // namespace muster::cli
