// Imports applications here, as a deploy would import them in the service.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "operator/plan_types.h"
#include "spec/service.h"

namespace muster::cli {

struct TrialImports {
  std::map<std::string, std::string> descriptions;  // By application.
  std::vector<std::string> failures;                // A sentence for each of the others.
};

// It installs no packages. The code, its arguments and its variables are those of `config`.
TrialImports TryImports(const spec::ServeConfig& config,
                        const std::vector<service::api::UnimportedApp>& wanted);

}  // namespace muster::cli
