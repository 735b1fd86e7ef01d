// What several of our processes read from Pods and Nodes, so that they agree on it.
#pragma once

#include <string_view>

#include "kube/api.h"

namespace muster::kube {

// The value at a JSON pointer. These three yield a null value for what is missing.
[[nodiscard]] const Json& ValueAt(const Json& object, const std::string& pointer);
// The first entry of `list` that has `text` at that pointer.
[[nodiscard]] const Json& EntryWith(const Json& list, const std::string& pointer,
                                    std::string_view text);
[[nodiscard]] const Json& ConditionOf(const Json& object, std::string_view type);

[[nodiscard]] bool IsReady(const Json& pod_or_node);

// Cordoned, or marked for removal by an autoscaler.
[[nodiscard]] bool IsDraining(const Json& node);

}  // namespace muster::kube
