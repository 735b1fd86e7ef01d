#include "operator/api_types.h"

#include "base/json.h"
#include "operator/api_requests.h"
#include "operator/dashboard_types.h"
#include "operator/explain_types.h"
#include "operator/plan_types.h"

namespace muster::service::api {
namespace {

template <typename Body>
constexpr bool kIsRequest = boost::mp11::mp_contains<
    boost::mp11::mp_list<DeployRequest, RunRequest, RollbackRequest, DrainRequest, DrainPlanRequest,
                         RollbackPlanRequest, ScaleRequest>,
    Body>::value;

// A misspelt key must not be taken for an absent one.
template <typename Body>
void RequireKnownKeys(const nlohmann::json& json) {
  const nlohmann::json known = Body{};
  for (const auto& [key, value] : json.items()) {
    if (!known.contains(key)) throw Error("unknown key '" + key + "'");
  }
}

}  // namespace

template <typename Body>
std::string Encode(const Body& body) {
  return ToJson(body);
}

template <typename Body>
Body Decode(std::string_view text) {
  try {
    const nlohmann::json json =
        kIsRequest<Body> ? ParseRequestJson(text) : nlohmann::json::parse(text);
    auto body = json.get<Body>();
    if constexpr (kIsRequest<Body>) RequireKnownKeys<Body>(json);
    return body;
  } catch (const nlohmann::json::exception& error) {
    // The library quotes the token that it stopped at, however long.
    throw Error(std::string(error.what()).substr(0, 300));
  }
}

#define MUSTER_BODY(Body)                   \
  template std::string Encode(const Body&); \
  template Body Decode<Body>(std::string_view)

MUSTER_BODY(Status);
MUSTER_BODY(History);
MUSTER_BODY(Explanation);
MUSTER_BODY(Tasks);
MUSTER_BODY(RollbackRequest);
MUSTER_BODY(DeployRequest);
MUSTER_BODY(RunRequest);
MUSTER_BODY(Acknowledgement);
MUSTER_BODY(Events);
MUSTER_BODY(Logs);
MUSTER_BODY(LogText);
MUSTER_BODY(Nodes);
MUSTER_BODY(DrainRequest);
MUSTER_BODY(DrainPlanRequest);
MUSTER_BODY(RollbackPlanRequest);
MUSTER_BODY(Plan);
MUSTER_BODY(ScaleRequest);
MUSTER_BODY(Ticket);
MUSTER_BODY(Session);

}  // namespace muster::service::api
