// The JSON that the command line makes from its arguments, and prints.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/target.h"

namespace muster::cli {

// A config with the one application that `arguments` describe.
std::string ImportPathConfig(const TargetArguments& arguments, const spec::JsonText& runtime_env);

// Each of `resources` and `labels` is a JSON object, or KEY=VALUE pairs with commas between them.
std::string NodeJson(const std::string& name, const std::vector<std::string>& resources,
                     const std::vector<std::string>& labels);

std::string FindingsJson(const std::vector<std::string>& errors,
                         const std::vector<std::string>& warnings);

// Indented, and all ASCII, so that it is safe for a terminal.
std::string PrettyJson(std::string_view text);

}  // namespace muster::cli
