// The options of the commands that take a config or an import path.
#pragma once

#include "cli/command.h"
#include "cli/target.h"

namespace muster::cli {

inline constexpr const char* kTargetHelp = "A config file, a RayService, or module:app";

enum class Presence { kOptional, kRequired };

// Adds the positionals TARGET and ARGS, and the options that go with them.
void AddTargetOptions(Command& command, TargetArguments& arguments, Presence presence,
                      const char* help = kTargetHelp);

Option RayAliasFlag(bool& ray_alias);

}  // namespace muster::cli
