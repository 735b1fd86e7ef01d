// Editing `num_replicas` in a config that has been accepted already.
#pragma once

#include <string>

#include "spec/model.h"

namespace muster::service {

// As if the file had said so: `muster config` shows it, and nothing else in it changes. Throws
// Refusal if the config has that deployment autoscale, which its controller may not show yet.
void SetNumReplicas(spec::AppConfig& app, const std::string& deployment, int replicas);

}  // namespace muster::service
