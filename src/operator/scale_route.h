// Ray's route for external autoscalers, which alone gives its errors as JSON.
#pragma once

#include <string_view>

#include "operator/editor.h"
#include "operator/router.h"

namespace muster::service {

Route ScaleRoute(Editor& editor);

// Throws Refusal, naming `key`, unless `number` can be a count of replicas.
int ReplicaCount(std::string_view key, double number);

}  // namespace muster::service
