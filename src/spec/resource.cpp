#include "spec/resource.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "spec/address.h"
#include "spec/environment.h"
#include "spec/manifest.h"
#include "spec/rules.h"
#include "spec/yaml_writer.h"

namespace muster::spec {
namespace {

constexpr std::size_t kDigestLength = 64;

// The operator's Pod has none of the user's files.
void RefuseLocalCode(Checked<ServeConfig>& checked) {
  if (!checked.value) return;
  for (const AppConfig& app : checked.value->applications) {
    const auto refuse = [&](std::string_view key, const std::string& source) {
      if (source.empty() || IsRemote(source)) return;
      checked.errors.push_back(At(
          app.origin,
          fmt::format("application {} has {} as '{}', which Pods cannot see. On Kubernetes, give "
                      "the address of an archive, or build the code into the image",
                      Quote(app.name), Quote(source), key)));
    };
    refuse("working_dir", app.working_dir);
    refuse("working_dir", app.archive);
    for (const std::string& module : ModulesOf(app)) refuse("py_modules", module);
  }
  if (!checked.errors.empty()) checked.value.reset();
}

void WarnOfPorts(Checked<ServeConfig>& checked) {
  if (!checked.value) return;
  const HttpOptions& http = checked.value->http;
  if (const HttpOptions usual; http.port != usual.port || http.grpc.port != usual.grpc.port) {
    checked.warnings.push_back(
        fmt::format("'port' has no effect on Kubernetes: gateways listen on {} and {}, and "
                    "'serveService' can map other ports to those",
                    usual.port, usual.grpc.port));
  }
}

Checked<ServeConfig> FitForPods(Checked<ServeConfig> checked) {
  RefuseLocalCode(checked);
  WarnOfPorts(checked);
  return checked;
}

void ReadDigest(const Field& field, std::string& digest) {
  digest = field.value().text;
  if (digest.size() != kDigestLength ||
      digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
    field.Expected("the digest that serve.run wrote");
  }
}

void ReadPickledApps(const Field& field, std::vector<PickledApp>& apps) {
  field.ForEachItem("a pickled application", [&](const Field& item) {
    PickledApp& app = apps.emplace_back();
    if (const auto pickle = item.Find("pickle")) {
      ReadDigest(*pickle, app.pickle);
    } else {
      return item.Error("needs 'pickle'");
    }
    item.value().Erase("pickle");
    Checked<AppConfig> checked = ParseImperativeApp(ToJsonText(item.value()));
    for (const std::string& error : checked.errors) item.Error("is not valid: " + error);
    if (checked.value) app.config = std::move(*checked.value);
  });
}

void RefuseDoubles(const Field& spec, const ResourceSpec& resource) {
  std::set<std::string> names;
  for (const AppConfig& app : resource.config.applications) names.insert(app.name);
  for (const PickledApp& app : resource.pickled) {
    if (names.insert(app.config.name).second) continue;
    spec.Error(fmt::format("lists {} twice; remove it from '{}'", Quote(app.config.name),
                           kPickledApplications));
  }
}

// The API server keeps no lines, but a string keeps its own.
void KeepOnlyEmbeddedLines(Value& spec) {
  MoveToLine(spec, 0);
  if (Value* config = spec.Find(kServeConfig)) config->verbatim_from = 1;
}

std::string AsConfigText(const Value& config) {
  return config.kind == Kind::kString ? config.text : ToYaml(ToJsonText(config));
}

}  // namespace

Checked<ServeConfig> ParseConfigForPods(std::string_view text, std::string_view source) {
  return FitForPods(ParseConfigFor(Host::kPods, text, source));
}

Checked<ResourceSpec> ParseResourceSpec(std::string_view json) {
  Findings findings(kServeConfig);
  ResourceSpec resource;
  if (auto root = ReadDocument(json, findings)) {
    KeepOnlyEmbeddedLines(*root);
    const Field spec(*root, "'spec'", findings);
    if (const auto at = spec.FindSet(kRestartedAt)) Name(resource.restarted_at)(*at);
    if (const auto apps = spec.FindSet(kPickledApplications)) {
      ReadPickledApps(*apps, resource.pickled);
    }
    root->Erase(kRestartedAt);
    root->Erase(kPickledApplications);
    if (root->kind == Kind::kMap && !spec.FindSet("rayClusterConfig")) {
      spec.Error("needs 'rayClusterConfig', whose Pod templates name the replicas' image");
    }
    ReadManifest(Host::kPods, spec, findings, resource.config);
    RefuseDoubles(spec, resource);
  }
  Checked<ServeConfig> config = FitForPods(findings.Conclude(resource.config));
  Checked<ResourceSpec> checked{.errors = std::move(config.errors),
                                .warnings = std::move(config.warnings)};
  if (config.value) checked.value = std::move(resource);
  return checked;
}

SpecParts SplitIntoSpec(std::string_view text) {
  Findings findings("");
  auto documents = ReadDocuments(text, findings);
  Require(documents.has_value(), "a valid file has documents");
  if (std::ranges::any_of(*documents, IsKubernetesObject)) {
    Value& spec = FindServiceSpec(*documents, findings).value().value();
    SpecParts parts{.serve_config = AsConfigText(*spec.Find(kServeConfig))};
    spec.Erase(kServeConfig);
    parts.rest = ToJsonText(spec);
    return parts;
  }
  Value config = OnlyDocument(std::move(documents), findings).value();
  const Value* service = config.Find("service");
  if (service == nullptr) return {.serve_config = std::string(text)};
  SpecParts parts;
  if (service->kind == Kind::kMap) parts.rest = ToJsonText(*service);
  config.Erase("service");
  parts.serve_config = AsConfigText(config);
  return parts;
}

}  // namespace muster::spec
