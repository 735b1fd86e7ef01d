// For tools that go on past a config's faults. All others use parse.h.
#pragma once

#include <string_view>

#include "spec/findings.h"
#include "spec/manifest.h"
#include "spec/service.h"

namespace muster::spec {

// As much of the config as can be read.
ServeConfig ReadServeConfig(Host host, std::string_view text, Findings& findings);

}  // namespace muster::spec
