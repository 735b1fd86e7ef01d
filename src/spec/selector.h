// Label selectors, which rule nodes in or out.
#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"

namespace muster::spec {

using Labels = std::map<std::string, std::string>;

// Every node has the first, set to its name. `accelerator_type` selects on the second.
inline constexpr std::string_view kNodeIdLabel = "ray.io/node-id";
inline constexpr std::string_view kAcceleratorLabel = "ray.io/accelerator-type";

// Holds if the node has `key` with one of `values`, or with any value if there are none. A negated
// term holds in all other cases, so also where the key is missing.
struct LabelTerm {
  std::string key;
  std::vector<std::string> values;
  bool negated = false;

  auto operator<=>(const LabelTerm&) const = default;
};
MUSTER_FIELDS(LabelTerm, key, values, negated)

// All of its terms must hold, so an empty one allows every node.
using Selector = std::vector<LabelTerm>;

[[nodiscard]] bool Holds(const LabelTerm& term, const Labels& labels);

// The term's value as a config spells it: "a", "!a", "in(a,b)" or "!in(a,b)".
[[nodiscard]] std::string FormatValues(const LabelTerm& term);

}  // namespace muster::spec
