#include "kube/reading.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

namespace muster::kube {
namespace {

const Json& Missing() {
  static const Json kMissing;
  return kMissing;
}

}  // namespace

const Json& ValueAt(const Json& object, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  return object.contains(path) ? object.at(path) : Missing();
}

const Json& EntryWith(const Json& list, const std::string& pointer, std::string_view text) {
  const auto found = std::find_if(
      list.begin(), list.end(), [&](const Json& entry) { return TextAt(entry, pointer) == text; });
  return found == list.end() ? Missing() : *found;
}

const Json& ConditionOf(const Json& object, std::string_view type) {
  return EntryWith(ValueAt(object, "/status/conditions"), "/type", type);
}

bool IsReady(const Json& pod_or_node) {
  return TextAt(ConditionOf(pod_or_node, "Ready"), "/status") == "True";
}

bool IsDraining(const Json& node) {
  constexpr std::array kRemovalTaints{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted",
                                      "karpenter.sh/disruption"};
  const auto is_set = [&](const char* taint) {
    return !EntryWith(ValueAt(node, "/spec/taints"), "/key", taint).is_null();
  };
  return ValueAt(node, "/spec/unschedulable") == true ||
         std::ranges::any_of(kRemovalTaints, is_set);
}

}  // namespace muster::kube
