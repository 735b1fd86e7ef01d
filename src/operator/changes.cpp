#include "operator/changes.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "operator/refusal.h"

namespace muster::service {
namespace {

using spec::Submission;
using AppsByName = std::map<std::string, Submission>;

AppsByName ByName(const std::vector<Submission>& apps) {
  AppsByName by_name;
  for (const Submission& app : apps) by_name.emplace(app.config.name, app);
  return by_name;
}

std::vector<Submission> InOrder(const AppsByName& by_name) {
  std::vector<Submission> apps;
  apps.reserve(by_name.size());
  for (const auto& [name, app] : by_name) apps.push_back(app);
  return apps;
}

// Leaves out when it was submitted, and from which lines of which file.
Submission Essence(Submission app) {
  app.revision = 0;
  app.submitted_at = {};
  app.config.origin.clear();
  for (auto& deployment : app.config.deployments) deployment.origin.clear();
  return app;
}

struct Occasion {
  std::int64_t revision = 0;
  Time now;
  bool declarative = true;
  bool restart = false;
};

Submission Submit(const Intake& intake, const AppsByName& before, const Occasion& occasion) {
  Submission app{.config = intake.config,
                 .code = intake.code,
                 .declarative = occasion.declarative,
                 .revision = occasion.revision,
                 .submitted_at = occasion.now,
                 .problem = intake.problem};
  app.code.restarts = 0;
  if (const auto found = before.find(app.config.name); found != before.end()) {
    const Submission& earlier = found->second;
    app.code.restarts = earlier.code.restarts + (occasion.restart ? 1 : 0);
    if (Essence(app) == Essence(earlier)) app.submitted_at = earlier.submitted_at;
  }
  return app;
}

// Requires: `others` has no application of that name.
void RequireFreePrefix(const spec::AppConfig& app, const AppsByName& others) {
  if (!app.route_prefix) return;
  for (const auto& [name, other] : others) {
    if (other.config.route_prefix != app.route_prefix) continue;
    throw Refusal(Refusal::Kind::kConflict,
                  fmt::format("application '{}' cannot have the route prefix '{}': application "
                              "'{}' has it. Choose another prefix, or delete that application",
                              app.name, *app.route_prefix, name));
  }
}

}  // namespace

ServiceRecord WithConfig(ServiceRecord record, const ConfigChange& change, Time now) {
  const Occasion occasion{.revision = ++record.revision, .now = now, .restart = change.restart};
  const AppsByName before = ByName(record.intent.apps);

  AppsByName after = before;
  std::erase_if(after, [](const auto& entry) { return entry.second.declarative; });
  for (const Intake& app : change.apps) after.erase(app.config.name);
  for (const Intake& app : change.apps) {
    RequireFreePrefix(app.config, after);
    after.emplace(app.config.name, Submit(app, before, occasion));
  }
  record.intent.apps = InOrder(after);

  spec::HttpOptions http = change.http;
  http.host = record.intent.http.host;
  http.port = record.intent.http.port;
  record.intent.http = http;
  return record;
}

ServiceRecord WithImperativeApp(ServiceRecord record, const Intake& app, Time now) {
  const Occasion occasion{
      .revision = ++record.revision, .now = now, .declarative = false, .restart = true};
  AppsByName apps = ByName(record.intent.apps);
  Submission submission = Submit(app, apps, occasion);
  apps.erase(app.config.name);
  RequireFreePrefix(app.config, apps);
  apps.emplace(app.config.name, std::move(submission));
  record.intent.apps = InOrder(apps);
  return record;
}

ServiceRecord WithoutApp(ServiceRecord record, const std::string& name) {
  const auto named = [&](const Submission& app) { return app.config.name == name; };
  if (std::erase_if(record.intent.apps, named) == 0) {
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no application '{}'", name));
  }
  ++record.revision;
  return record;
}

std::set<std::string> CodeNamedBy(const ServiceRecord& record) {
  std::set<std::string> digests;
  for (const Submission& app : record.intent.apps) {
    digests.insert({app.code.working_dir, app.code.pickle});
  }
  digests.erase("");
  return digests;
}

}  // namespace muster::service
