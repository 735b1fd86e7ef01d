// `logging_config`, which a file, an application and a deployment may each have. The innermost that
// is set holds, whole.
#pragma once

#include <optional>

#include "spec/field.h"
#include "spec/model.h"

namespace muster::spec {

// That of a file, which also sets the gateway's access log.
Rule TopLevelLogging(std::optional<JsonText>& target, bool& access_log);

// That of an application or a deployment.
Rule InnerLogging(std::optional<JsonText>& target);

// The one among a config's top-level keys, given as ServeConfig::submitted.
std::optional<JsonText> LoggingAmong(const JsonText& top_level);

}  // namespace muster::spec
