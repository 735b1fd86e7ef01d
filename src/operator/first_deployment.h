// Whether a new service is worth keeping up.
#pragma once

#include <cstdint>

#include "protocol/status.h"

namespace muster::service {

enum class FirstDeployment {
  kPending,
  kOver,    // Something serves, or someone has deployed again.
  kFailed,  // Every application has failed, and none serves.
};

FirstDeployment JudgeFirstDeployment(const protocol::ClusterStatus& status, std::int64_t revision);

}  // namespace muster::service
