// Catches a mistyped import path before its config can replace or delete anything.
#pragma once

#include <vector>

#include "operator/code_store.h"
#include "service/changes.h"
#include "spec/service.h"

namespace muster::service {

// Throws Refusal if an application's top-level module certainly does not exist. It asks the
// interpreter, which runs none of the user's code for that. Blocks.
void RefuseMissingModules(const std::vector<Intake>& apps, const spec::ClusterConfig& cluster,
                          const CodeStore& code_store);

}  // namespace muster::service
