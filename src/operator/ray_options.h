// A deployment's settled options, spelled so that Ray's clients can validate them again.
#pragma once

#include <optional>

#include <nlohmann/json_fwd.hpp>

#include "spec/model.h"

namespace muster::service {

// Ray's `deployment_config`.
nlohmann::json DeploymentConfig(const spec::Deployment& deployment);

nlohmann::json SecondsOrNull(const std::optional<Duration>& duration);

}  // namespace muster::service
