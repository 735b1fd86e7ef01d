// Parses the arguments of `muster`, and prints its help.
#pragma once

#include "cli/command.h"

namespace muster::cli {

// Runs the command that the arguments name. Throws if that fails, or if they are wrong.
ExitCode RunCommandLine(const Command& root, int argc, const char* const* argv);

}  // namespace muster::cli
