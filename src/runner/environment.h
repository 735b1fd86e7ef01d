// The environment and command line of a user process, as plain functions.
#pragma once

#include <string>
#include <string_view>

#include "base/process.h"
#include "protocol/runner.h"

namespace muster::runner {

// As RunnerBootstrap::visible_gpus: all that the container was given.
inline constexpr const char* kEveryGpu = "all";

// Lays the code's variables over `inherited`, the deployment's over those, and Muster's on top.
//
// In the user's values, `$NAME` and `${NAME}` give the replica's value of NAME, and a variable that
// names itself gets the value beneath it. As in Ray, an unknown `${UPPER_CASE}` vanishes and any
// other unknown name stays. Throws Error if a value outgrows what Linux can pass to a program.
[[nodiscard]] Environment BuildEnvironment(Environment inherited,
                                           const protocol::RunnerBootstrap& bootstrap,
                                           const protocol::Orders& orders);

// Expands `$(NAME)` once, with no shell. `$$(` gives `$(`, and an unknown name stays as written.
[[nodiscard]] std::string ExpandArgument(std::string_view argument, const Environment& environment);

}  // namespace muster::runner
