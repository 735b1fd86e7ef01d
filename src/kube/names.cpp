#include "kube/names.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace muster::kube {

std::optional<std::string> ServiceNameProblem(std::string_view name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_allowed = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '-';
  };
  if (!name.empty() && name.size() <= kMaxServiceName && is_letter(name.front()) &&
      name.back() != '-' && std::ranges::all_of(name, is_allowed)) {
    return std::nullopt;
  }
  return fmt::format(
      "Services are named after a MusterService, so its name must be at most {} lower-case "
      "letters, digits and hyphens, start with a letter and not end with a hyphen",
      kMaxServiceName);
}

Labels Names::LabelsOf(std::string_view role, const ClusterId& cluster) const {
  Labels labels{{kServiceLabel, service}, {kRoleLabel, std::string(role)}};
  if (!cluster.empty()) labels[kClusterLabel] = cluster;
  return labels;
}

Selector Names::Select(std::string_view role, const ClusterId& cluster) const {
  return SelectLabels(LabelsOf(role, cluster));
}

Selector SelectLabels(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) {
    selector.labels += fmt::format("{}{}={}", selector.labels.empty() ? "" : ",", key, value);
  }
  return selector;
}

Selector SelectName(std::string_view name) {
  return {.labels = "", .fields = fmt::format("metadata.name={}", name)};
}

Owner AsOwner(const Kind& kind, const Json& object) {
  return {.kind = kind, .name = NameOf(object), .uid = UidOf(object)};
}

Json Metadata(std::string_view name, const Labels& labels, const std::optional<Owner>& owner) {
  Json metadata{{"name", name}};
  if (!labels.empty()) metadata["labels"] = labels;
  if (owner) {
    metadata["ownerReferences"].push_back({{"apiVersion", owner->kind.api_version},
                                           {"kind", owner->kind.name},
                                           {"name", owner->name},
                                           {"uid", owner->uid},
                                           {"controller", true}});
  }
  return metadata;
}

}  // namespace muster::kube
