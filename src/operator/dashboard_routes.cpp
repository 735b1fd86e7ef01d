#include "operator/dashboard_routes.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include <boost/algorithm/string/join.hpp>

#include "base/error.h"
#include "base/json.h"
#include "operator/api_requests.h"
#include "operator/dashboard_views.h"
#include "operator/plan_types.h"
#include "pages/files.h"

namespace muster::service {
namespace {

constexpr const char* kSummaryPath = "/api/dashboard/summary";
constexpr const char* kRosterPath = "/api/dashboard/roster";
constexpr const char* kPlanPath = "/api/dashboard/plan";

// With trusted types required and none allowed, the browser refuses to parse any text as markup.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

// A session cannot deploy, read a config or a key, or buy another session.
bool IsForSessions(const Route& route) {
  static const std::set<std::pair<std::string, std::string>> kAllowed = {
      {"GET", kSummaryPath},
      {"GET", kRosterPath},
      {"GET", MusterPath("/events")},
      {"GET", MusterPath("/explain")},
      {"GET", MusterPath("/history")},
      {"GET", MusterPath("/logs")},
      {"GET", MusterPath("/logs/*")},
      {"GET", MusterPath("/nodes")},
      {"GET", MusterPath("/tasks")},
      {"GET", MusterPath("/traffic")},
      {"POST", kPlanPath},
      {"POST", MusterPath("/applications/*/deployments/*/scale")},
      {"POST", MusterPath("/nodes/*/drain")},
      {"POST", MusterPath("/nodes/*/undrain")},
      {"POST", MusterPath("/rollback")},
  };
  return kAllowed.contains({route.method, route.path});
}

// To plan a config, the operator reads the folders and fetches the archives that it names. That is
// for the token alone, so the page gets a route that plans all else.
Route PagePlanRoute(const std::vector<Route>& routes) {
  const auto plan = std::ranges::find(routes, MusterPath("/plan"), &Route::path);
  Require(plan != routes.end(), "every platform makes plans");
  const auto handle = [forward = plan->handle](Call call) {
    const api::PlanRequest request = DecodeOrRefuse(call.body, api::DecodePlanRequest);
    if (std::holds_alternative<api::DeployPlanRequest>(request)) {
      RefuseAsInvalid({"this route plans only a drain or a rollback"});
    }
    forward(std::move(call));
  };
  return {"POST", kPlanPath, handle, kMaxSmallBodyBytes};
}

void GetPageFile(const Call& call) {
  static const std::map<std::string, std::string> kTypes = {
      {".css", "text/css; charset=utf-8"},
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".svg", "image/svg+xml"}};
  const std::string path = call.names.empty() ? "index.html" : boost::join(call.names, "/");
  const auto files = pages::Files();
  const auto file = std::ranges::find(files, std::string_view(path), &pages::File::path);
  if (file == files.end()) throw Refusal(Refusal::Kind::kNotFound, "no such file");
  call.respond({.content_type = kTypes.at(std::filesystem::path(path).extension()),
                .body = std::string(file->content),
                .headers = {{"Content-Security-Policy", kPagePolicy},
                            {"Cross-Origin-Opener-Policy", "same-origin"},
                            {"Referrer-Policy", "no-referrer"}}});
}

}  // namespace

DashboardRoutes::DashboardRoutes(net::Loop& loop, std::string token, const Supervisor& supervisor)
    : loop_(loop), supervisor_(supervisor), sign_in_(std::move(token)) {}

void DashboardRoutes::AddTo(std::vector<Route>& routes) {
  const auto member = [this](auto handler) { return std::bind_front(handler, this); };
  for (const char* path : {"/", "/dashboard/*", "/dashboard/*/*"}) {
    routes.push_back({.method = "GET", .path = path, .handle = GetPageFile, .needs_token = false});
  }
  routes.push_back({"GET", kSummaryPath, member(&DashboardRoutes::GetSummary)});
  routes.push_back({"GET", kRosterPath, member(&DashboardRoutes::GetRoster)});
  routes.push_back(PagePlanRoute(routes));
  routes.push_back({"POST", MusterPath("/tickets"), member(&DashboardRoutes::IssueTicket)});
  routes.push_back({.method = "POST",
                    .path = MusterPath("/sessions"),
                    .handle = member(&DashboardRoutes::IssueSession),
                    .also_admits = [this](std::string_view ticket) {
                      return sign_in_.Redeem(ticket, loop_.Now());
                    }});
  for (Route& route : routes) {
    if (!IsForSessions(route)) continue;
    route.also_admits = [this](std::string_view session) {
      return sign_in_.IsSession(session, loop_.Now());
    };
  }
}

void DashboardRoutes::IssueTicket(const Call& call) {
  const api::Ticket body{sign_in_.NewTicket(loop_.Now()), ToSeconds(SignIn::kTicketLife)};
  call.respond(JsonResponse(api::Encode(body)));
}

void DashboardRoutes::IssueSession(const Call& call) const {
  const api::Session body{sign_in_.NewSession(loop_.Now()), ToSeconds(SignIn::kSessionLife)};
  call.respond(JsonResponse(api::Encode(body)));
}

// Controllers tell the operator of each change, so however many pages poll, none is asked.
void DashboardRoutes::GetSummary(const Call& call) const {
  call.respond(JsonResponse(ToJson(SummaryOf(supervisor_.LastStatus(), loop_.Now()))));
}

void DashboardRoutes::GetRoster(const Call& call) const {
  call.respond(JsonResponse(ToJson(RosterOf(supervisor_.LastStatus()))));
}

}  // namespace muster::service
