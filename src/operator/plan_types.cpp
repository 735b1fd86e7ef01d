#include "operator/plan_types.h"

#include "base/json.h"
#include "base/overloaded.h"
#include "operator/api_requests.h"

namespace muster::service::api {
namespace {

constexpr const char* kDescriptions = "descriptions";

}  // namespace

std::string EncodePlanRequest(const PlanRequest& request) {
  const auto with_descriptions = [](const DeployPlanRequest& plan) {
    nlohmann::json json = plan.deploy;
    json[kDescriptions] = plan.descriptions;
    return Dump(json);
  };
  return std::visit(Overloaded{with_descriptions, [](const auto& other) { return Encode(other); }},
                    request);
}

PlanRequest DecodePlanRequest(std::string_view text) {
  nlohmann::json json = ParseRequestJson(text);
  if (json.contains("drain")) return Decode<DrainPlanRequest>(text);
  if (json.contains("rollback")) return Decode<RollbackPlanRequest>(text);
  if (!json.contains(kDescriptions)) return DeployPlanRequest{Decode<DeployRequest>(text)};

  DeployPlanRequest request;
  for (const auto& [app, description] : json[kDescriptions].items()) {
    if (!description.is_string() || !json[kDescriptions].is_object()) {
      throw Error("descriptions must map names of applications to texts");
    }
    request.descriptions[app] = description.get<std::string>();
  }
  json.erase(kDescriptions);
  request.deploy = Decode<DeployRequest>(Dump(json));
  return request;
}

}  // namespace muster::service::api
