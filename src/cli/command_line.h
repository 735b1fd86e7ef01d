// The options and help of `muster`.
#pragma once

namespace muster::cli {

// Runs the command that the arguments name. Returns 0, or 2 if they are wrong. Throws if it fails.
int RunCommandLine(int argc, const char* const* argv);

}  // namespace muster::cli
