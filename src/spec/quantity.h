// Amounts as Kubernetes writes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace muster::spec {

// "500m", "2Gi" or "1e3", in units of kResourceUnit. An amount too large for those is cut to the
// largest. Absent if it is negative or no quantity.
std::optional<std::int64_t> ParseQuantity(std::string_view text);

}  // namespace muster::spec
