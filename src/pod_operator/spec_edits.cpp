#include "pod_operator/spec_edits.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/json.h"
#include "service/refusal.h"
#include "spec/manifest.h"

namespace muster::service {
namespace {

const std::string kConfigKey(spec::kServeConfig);
const std::string kRestartKey(spec::kRestartedAt);
const std::string kPickledKey(spec::kPickledApplications);
const std::string kClusterKey = "rayClusterConfig";

kube::Json PickledEntry(const spec::AppConfig& app, const std::string& pickle) {
  kube::Json entry{{"name", app.name}, {"route_prefix", app.route_prefix}, {"pickle", pickle}};
  if (app.external_scaler_enabled) entry["external_scaler_enabled"] = true;
  if (app.logging_config) entry["logging_config"] = kube::Json::parse(*app.logging_config);
  return entry;
}

void ListPickled(const Intent& intent, kube::Json& spec) {
  spec.erase(kPickledKey);
  for (const spec::Submission& app : intent.apps) {
    if (!app.declarative) spec[kPickledKey].push_back(PickledEntry(app.config, app.code.pickle));
  }
}

// Joined as text, since a JSON library would round large integers.
spec::SpecParts PartsOf(const Intent& intent) {
  std::vector<std::string> apps;
  for (const spec::Submission& app : intent.apps) {
    if (app.declarative) apps.push_back(app.config.submitted);
  }
  return spec::SplitIntoSpec(fmt::format(R"({{"applications":[{}]{}{})", fmt::join(apps, ","),
                                         intent.submitted == "{}" ? "" : ",",
                                         intent.submitted.substr(1)));
}

spec::ResourceSpec CheckedSpec(const kube::Json& spec) {
  auto checked = spec::ParseResourceSpec(Dump(spec));
  if (checked.value) return std::move(*checked.value);
  throw Refusal(Refusal::Kind::kInvalid,
                fmt::format("the MusterService's spec would not be valid:\n{}",
                            fmt::join(checked.errors, "\n")));
}

kube::Request Replacing(const Site& site, const std::string& part, const kube::Json& value,
                        const kube::Json& expected_metadata) {
  kube::Json patch = kube::Json::array();
  for (const auto& [key, expected] : expected_metadata.items()) {
    patch.push_back({{"op", "test"}, {"path", "/metadata/" + key}, {"value", expected}});
  }
  patch.push_back({{"op", "add"}, {"path", "/" + part}, {"value", value}});
  kube::Request request = kube::Collection{kube::kMusterService, site.space}.Patch(
      site.resource.name, patch, part == "spec" ? "" : part);
  request.content_type = "application/json-patch+json";
  return request;
}

}  // namespace

SpecVersion SpecVersionOf(const kube::Json& resource) {
  return {.generation = resource.at("metadata").at("generation"),
          .spec = resource.value("spec", kube::Json::object())};
}

AppliedSpec AsApplied(const SpecVersion& version) {
  return {.generation = version.generation,
          .restarted_at = Dump(version.spec.value(kRestartKey, kube::Json())),
          .serve_config_digest = DigestOf(Dump(version.spec.value(kConfigKey, kube::Json())))};
}

ServiceRecord WithSpec(ServiceRecord record, const spec::ResourceSpec& resource,
                       const ConfigChange& change, Time now) {
  std::vector<spec::PickledApp> missing = resource.pickled;
  for (const spec::Submission& app : std::vector(record.intent.apps)) {
    if (app.declarative) continue;
    const auto is_this = [&](const spec::PickledApp& listed) {
      return PickledEntry(listed.config, listed.pickle) ==
             PickledEntry(app.config, app.code.pickle);
    };
    const bool is_named = std::ranges::any_of(
        change.apps, [&](const Intake& other) { return other.config.name == app.config.name; });
    if (std::erase_if(missing, is_this) == 0 && !is_named) {
      record = WithoutApp(std::move(record), app.config.name, now);
    }
  }
  record = WithConfig(std::move(record), change, now);
  for (const spec::PickledApp& app : missing) {
    record = WithImperativeApp(std::move(record), {app.config, {.pickle = app.pickle}}, now);
  }
  return record;
}

SpecEdit EditByDeploy(const ServiceRecord& record, const SpecVersion& present,
                      const std::string& text, ConfigChange change, Time now) {
  SpecEdit edit;
  const bool restart_asked = change.restart;
  if (change.partial) {
    edit = EditByAmendment(record, present, WithConfig(record, change, now));
  } else {
    const spec::SpecParts parts = spec::SplitIntoSpec(text);
    edit.spec = parts.rest ? kube::Json::parse(*parts.rest) : present.spec;
    edit.spec[kConfigKey] = parts.serve_config;
    edit.spec.erase(kPickledKey);
    edit.spec.erase(kRestartKey);
    if (present.spec.contains(kRestartKey)) edit.spec[kRestartKey] = present.spec[kRestartKey];
    const spec::ServeConfig whole = CheckedSpec(edit.spec).config;
    change.service = whole.service;
    change.cluster = whole.cluster;
    change.submitted = whole.submitted;
    change.restart = change.restart || AsksForRestart(record, present);
    edit.record = WithConfig(record, change, now);
    ListPickled(edit.record.intent, edit.spec);
    // The request may have added to what its text says.
    if (!std::ranges::equal(whole.applications, change.apps, {}, &spec::AppConfig::submitted,
                            [](const Intake& app) { return app.config.submitted; })) {
      edit.spec[kConfigKey] = PartsOf(edit.record.intent).serve_config;
    }
  }
  if (restart_asked) edit.spec[kRestartKey] = kube::MicroTimestamp(now);
  return edit;
}

SpecEdit EditByAmendment(const ServiceRecord& before, const SpecVersion& present,
                         ServiceRecord after) {
  if (present.generation != before.applied.generation) {
    throw Refusal(Refusal::Kind::kConflict,
                  fmt::format("generation {} of the MusterService is not in force. Try again once "
                              "it is; if `kubectl describe` says it was rejected, correct it first",
                              present.generation));
  }
  SpecEdit edit{.record = std::move(after), .spec = present.spec};
  const spec::SpecParts was = PartsOf(before.intent);
  const spec::SpecParts is = PartsOf(edit.record.intent);
  if (is.serve_config != was.serve_config) edit.spec[kConfigKey] = is.serve_config;
  if (is.rest != was.rest) edit.spec[kClusterKey] = kube::Json::parse(*is.rest).at(kClusterKey);
  ListPickled(edit.record.intent, edit.spec);
  edit.record.intent.service = CheckedSpec(edit.spec).config.service;
  return edit;
}

bool AsksForRestart(const ServiceRecord& record, const SpecVersion& version) {
  return record.applied.generation != 0 && version.spec.contains(kRestartKey) &&
         AsApplied(version).restarted_at != record.applied.restarted_at;
}

kube::Request ReplaceSpec(const Site& site, std::int64_t generation, const kube::Json& spec) {
  return Replacing(site, "spec", spec, {{"uid", site.resource.uid}, {"generation", generation}});
}

kube::Request ReplaceStatus(const Site& site, const kube::Json& status) {
  return Replacing(site, "status", status, {{"uid", site.resource.uid}});
}

}  // namespace muster::service
