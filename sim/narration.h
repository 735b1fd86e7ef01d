// One readable line for each thing that a controller hears, stores or does.
#pragma once

#include <string>

#include "core/step.h"

namespace muster::sim {

std::string Narrate(const core::Input& input);
std::string Narrate(const core::Write& write);
std::string Narrate(const core::Command& command);

}  // namespace muster::sim
