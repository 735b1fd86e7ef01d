// How a handle call names its callee: "/CLUSTER/APP/DEPLOYMENT", each part percent-encoded.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace muster::gateway {

struct CallPath {
  ClusterId cluster;  // Empty for the active one.
  std::string app;
  std::string deployment;  // Empty for the ingress.
};

[[nodiscard]] std::optional<CallPath> ParseCallPath(std::string_view path);

}  // namespace muster::gateway
