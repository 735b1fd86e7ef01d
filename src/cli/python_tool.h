// The commands' helpers in python/muster/_tools.
#pragma once

#include <string>

namespace muster::cli {

// Returns the tool's JSON answer. Its standard error is ours. Throws Error if it fails.
std::string RunPythonTool(const std::string& tool, const std::string& request);

}  // namespace muster::cli
