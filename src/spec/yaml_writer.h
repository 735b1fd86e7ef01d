// YAML for people to read, and to deploy again.
#pragma once

#include <string>
#include <string_view>

namespace muster::spec {

struct Value;

// Block-style YAML that reads back as `json`, in Muster and in PyYAML. Keys keep their order.
// Throws Error if `json` is malformed.
std::string ToYaml(std::string_view json);
std::string ToYaml(const Value& document);

}  // namespace muster::spec
