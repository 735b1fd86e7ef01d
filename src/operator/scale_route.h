// Ray's route for external autoscalers, which alone gives its errors as JSON.
#pragma once

#include "operator/editor.h"
#include "operator/router.h"

namespace muster::service {

Route ScaleRoute(Editor& editor);

}  // namespace muster::service
