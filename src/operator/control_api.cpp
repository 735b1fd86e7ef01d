#include "operator/control_api.h"

#include <boost/algorithm/string/case_conv.hpp>

#include "operator/api_requests.h"
#include "operator/api_views.h"
#include "operator/dashboard_types.h"
#include "operator/explain_routes.h"
#include "operator/ray_views.h"
#include "operator/scale_route.h"
#include "service/history.h"

namespace muster::service {
namespace {

constexpr const char* kRayApplications = "/api/serve/applications/";
constexpr Duration kStopPatience = std::chrono::seconds(30);

// Room for the escapes that JSON puts into a text, and for what base64 adds.
constexpr std::size_t kMaxDeployBytes = 2 * spec::kMaxConfigBytes + kMaxSmallBodyBytes;
constexpr std::size_t kMaxRunBytes = kMaxPickleBytes / 3 * 4 + kMaxSmallBodyBytes;

OnOutcome Acknowledge(net::Respond respond, std::vector<std::string> warnings = {}) {
  return [respond = std::move(respond), warnings = std::move(warnings)](const auto& outcome) {
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) return respond(ResponseTo(*refusal));
    const auto& accepted = std::get<Accepted>(outcome);
    api::Acknowledgement body{.revision = accepted.revision, .warnings = warnings};
    body.warnings.insert(body.warnings.end(), accepted.warnings.begin(), accepted.warnings.end());
    respond(JsonResponse(api::Encode(body)));
  };
}

}  // namespace

ControlApi::ControlApi(net::Loop& loop, Fd listener, std::string token, Parts parts)
    : parts_(std::move(parts)),
      stop_patience_(loop),
      dashboard_(loop, token, parts_.supervisor),
      router_(std::move(token), Routes()),
      server_(loop, std::move(listener),
              {.max_body_bytes = router_.max_body_bytes(),
               .screen = std::bind_front(&Router::Screen, &router_),
               .handle = std::bind_front(&Router::Handle, &router_)}) {}

std::vector<Route> ControlApi::Routes() {
  const auto member = [this](auto handler) { return std::bind_front(handler, this); };
  const auto health = [](const Call& call) { call.respond(JsonResponse(R"({"status":"ok"})")); };
  const auto version = [this](const Call& call) {
    call.respond(JsonResponse(RayVersionJson(parts_.session)));
  };
  const auto config = [this](const Call& call) {
    call.respond(JsonResponse(ConfigJson(parts_.supervisor.record().intent)));
  };
  std::vector<Route> routes = {
      {.method = "GET", .path = MusterPath("/health"), .handle = health, .needs_token = false},
      {"GET", "/api/version", version},
      {"GET", "/api/ray/version", version},
      {"GET", kRayApplications, member(&ControlApi::GetRayApplications)},
      {"PUT", kRayApplications, member(&ControlApi::PutRayApplications), spec::kMaxConfigBytes},
      {"DELETE", kRayApplications, member(&ControlApi::DeleteRayApplications), kMaxSmallBodyBytes},
      ScaleRoute(parts_.editor),
      ExplainRoute(parts_.supervisor),
      TasksRoute(parts_.supervisor),
      {"GET", MusterPath("/status"), member(&ControlApi::GetStatus)},
      {"GET", MusterPath("/config"), config},
      {"GET", MusterPath("/history"), member(&ControlApi::GetHistory)},
      {"GET", MusterPath("/history/*"), member(&ControlApi::GetEarlierConfig)},
      {"POST", MusterPath("/rollback"), member(&ControlApi::RollBack), kMaxSmallBodyBytes},
      {"POST", MusterPath("/deploy"), member(&ControlApi::Deploy), kMaxDeployBytes},
      {"POST", MusterPath("/applications"), member(&ControlApi::RunApp), kMaxRunBytes},
      {"DELETE", MusterPath("/applications/*"), member(&ControlApi::DeleteApp), kMaxSmallBodyBytes},
      {"POST", MusterPath("/applications/*/deployments/*/scale"), member(&ControlApi::Resize),
       kMaxSmallBodyBytes},
  };
  std::ranges::move(parts_.more_routes, std::back_inserter(routes));
  dashboard_.AddTo(routes);
  return routes;
}

void ControlApi::GetStatus(Call call) {
  parts_.supervisor.RequestStatus([respond = std::move(call.respond)](const ServiceStatus& status) {
    respond(JsonResponse(api::Encode(ViewOf(status))));
  });
}

void ControlApi::GetRayApplications(Call call) {
  std::optional<std::string> source;
  if (const std::string type = boost::to_lower_copy(call.query["api_type"]); !type.empty()) {
    if (type != "declarative" && type != "imperative") {
      throw Refusal(Refusal::Kind::kInvalid, "api_type must be 'declarative' or 'imperative'");
    }
    source = type;
  }
  parts_.supervisor.RequestStatus(
      [source, respond = std::move(call.respond)](const ServiceStatus& status) {
        const std::string error = status.ReportOf(status.latest).error;
        respond(error.empty() ? JsonResponse(RayApplicationsJson(status, source))
                              : ResponseTo({Refusal::Kind::kUnavailable, error}));
      });
}

// Ray's reply is empty, so the warnings go to the console; and its only refusal of a config is 400.
void ControlApi::PutRayApplications(Call call) {
  auto checked = parts_.changes.Parse(call.body, "request");
  spec::ServeConfig config = ValueOrRefuse(checked);
  auto on_outcome = [this, respond = std::move(call.respond),
                     warnings = std::move(checked.warnings)](const auto& outcome) {
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) {
      net::HttpResponse response = ResponseTo(*refusal);
      if (refusal->kind() == Refusal::Kind::kConflict) response.status = 400;
      return respond(response);
    }
    respond({});
    for (const auto& list : {warnings, std::get<Accepted>(outcome).warnings}) {
      for (const std::string& warning : list) parts_.console.Tell(Severity::kWarning, warning);
    }
  };
  parts_.editor.ApplyConfig({{.config = std::move(config)}, std::move(call.body)},
                            std::move(on_outcome));
}

void ControlApi::DeleteRayApplications(Call call) {
  awaiting_stop_.push_back(std::move(call.respond));
  if (!stop_patience_.pending()) stop_patience_.After(kStopPatience, [this] { OnStopped(); });
  parts_.shut_down();
}

void ControlApi::OnStopped(const net::HttpResponse& response) {
  for (const net::Respond& respond : std::exchange(awaiting_stop_, {})) respond(response);
}

void ControlApi::Deploy(Call call) {
  const auto request = DecodeOrRefuse<api::DeployRequest>(call.body);
  std::vector<std::string> warnings;
  DeployedFile file = ReadDeployRequest(request, parts_.changes, warnings);
  parts_.editor.ApplyConfig(std::move(file),
                            Acknowledge(std::move(call.respond), std::move(warnings)));
}

void ControlApi::RunApp(Call call) {
  PickleRequest request = ReadRunRequest(call.body);
  parts_.editor.RunApp(std::move(request), Acknowledge(std::move(call.respond)));
}

void ControlApi::DeleteApp(Call call) {
  parts_.editor.DeleteApp(std::move(call.names[0]), Acknowledge(std::move(call.respond)));
}

void ControlApi::GetHistory(const Call& call) const {
  api::History body;
  for (const Revision& revision : parts_.supervisor.record().history) {
    body.revisions.push_back(ViewOf(revision));
  }
  call.respond(JsonResponse(api::Encode(body)));
}

void ControlApi::GetEarlierConfig(const Call& call) const {
  const auto revision = static_cast<std::int64_t>(ReadCount("the revision", call.names[0]));
  call.respond(JsonResponse(ConfigJson(Recall(parts_.supervisor.record(), revision).intent)));
}

void ControlApi::RollBack(Call call) {
  const auto request = DecodeOrRefuse<api::RollbackRequest>(call.body.empty() ? "{}" : call.body);
  parts_.editor.RollBack(request.revision, Acknowledge(std::move(call.respond)));
}

void ControlApi::Resize(Call call) {
  const auto request = DecodeOrRefuse<api::ScaleRequest>(call.body);
  const int replicas = ReplicaCount("num_replicas", request.num_replicas.value_or(-1));
  parts_.editor.Resize({call.names[0], call.names[1], replicas},
                       Acknowledge(std::move(call.respond)));
}

}  // namespace muster::service
