#include "sim/pipeline.h"

#include <fmt/format.h>

namespace muster::sim {
namespace {

std::string_view OptionsOfStage(std::string_view stage) {
  if (stage == kIngressName) return "";
  if (stage == "A") return R"("num_replicas":2,"startup_timeout_s":90)";
  if (stage != "B") return R"("startup_timeout_s":90)";
  return R"("startup_timeout_s":90,"autoscaling_config":{"min_replicas":0,"max_replicas":2,)"
         R"("downscale_delay_s":5,"metrics_interval_s":1,"look_back_period_s":4})";
}

}  // namespace

std::vector<Stage> StagesOf(Pipeline pipeline) {
  const std::string ingress(kIngressName);
  switch (pipeline) {
    case Pipeline::kToA:
      return {{ingress, {"A"}}, {"A", {}}};
    case Pipeline::kToAToB:
      return {{ingress, {"A"}}, {"A", {"B"}}, {"B", {}}};
    case Pipeline::kToBToA:
      return {{ingress, {"B"}}, {"B", {"A"}}, {"A", {}}};
    case Pipeline::kToBoth:
      return {{ingress, {"A", "B"}}, {"A", {"B"}}, {"B", {}}};
    case Pipeline::kToC:
      return {{ingress, {"C"}}, {"C", {}}};
    default:
      return {{ingress, {}}};
  }
}

int IdleReplicasOf(std::string_view stage) {
  if (stage == "B") return 0;
  return stage == "A" ? 2 : 1;
}

std::string DescriptionOf(Pipeline pipeline) {
  std::vector<std::string> entries;
  for (const auto& [name, callees] : StagesOf(pipeline)) {
    const std::string list =
        callees.empty() ? "" : fmt::format(R"("{}")", fmt::join(callees, R"(",")"));
    entries.push_back(
        fmt::format(R"({{"name":"{}","options":{{{}}},"reconfigurable":true,"callees":[{}]}})",
                    name, OptionsOfStage(name), list));
  }
  return fmt::format(R"({{"deployments":[{}]}})", fmt::join(entries, ","));
}

}  // namespace muster::sim
