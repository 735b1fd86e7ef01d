// The top level of a config file.

#include "spec/config.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "spec/logging.h"
#include "spec/manifest.h"
#include "spec/parse.h"
#include "spec/ports.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {
namespace {

// What the file has a deployment start with. Requires: its options were found valid.
int ReplicasAtStart(const Value& deployment) {
  const auto count = [](const Value* options, std::string_view key) {
    const Value* number = options == nullptr ? nullptr : options->Find(key);
    return number == nullptr ? 0 : static_cast<int>(ParseNumber(number->text).value_or(0));
  };
  const Value* autoscaling = deployment.Find("autoscaling_config");
  return std::max({count(&deployment, "num_replicas"), count(autoscaling, "min_replicas"),
                   count(autoscaling, "initial_replicas")});
}

void CheckReplicasInAll(const Field& applications) {
  std::int64_t replicas = 0;
  for (const Value& app : applications.value().children) {
    const Value* deployments = app.Find("deployments");
    if (deployments == nullptr) continue;
    for (const Value& deployment : deployments->children) replicas += ReplicasAtStart(deployment);
  }
  if (replicas <= kMaxReplicas) return;
  applications.Error(
      fmt::format("ask for {} replicas in all, and the limit is {}", replicas, kMaxReplicas));
}

void ReadApplications(const Field& field, std::vector<AppConfig>& apps) {
  std::set<std::string> names;
  std::map<std::string, std::string> owners;  // By route prefix.
  field.ForEachItem("an application", [&](const Field& item) {
    AppConfig& app = apps.emplace_back();
    ReadApplication(item, app);
    if (item.value().kind != Kind::kMap) return;
    if (!names.insert(app.name).second) {
      item.Error(fmt::format("named {} is already listed", Quote(app.name)));
    }
    if (!app.route_prefix) return;
    if (const auto [owner, is_new] = owners.emplace(*app.route_prefix, app.name); !is_new) {
      const auto prefix = item.Find("route_prefix");
      const std::string clash =
          fmt::format("{} is taken by application {}", Quote(owner->first), Quote(owner->second));
      prefix.value_or(item).Error(prefix ? clash : "needs its own 'route_prefix', since " + clash);
    }
  });
}

void ReadProxyLocation(const Field& field) {
  const std::string& location = field.value().text;
  if (location == "EveryNode" || location == "HeadOnly") {
    field.Warn("has no effect: one gateway serves every node");
  } else if (location == "Disabled" || location == "NoServer") {
    Refuse(field, "running without a gateway");
  } else {
    field.Expected("EveryNode or HeadOnly");
  }
}

void ReadConfig(const Field& field, const Key& service, ServeConfig& config) {
  std::optional<JsonText> logging;
  const std::vector<Key> keys = {
      {"applications", With(ReadApplications, config.applications), Use::kRequired},
      {"http_options", With(ReadHttpOptions, config.http)},
      {"grpc_options", With(ReadGrpcOptions, config.http.grpc)},
      {"logging_config", TopLevelLogging(logging, config.http.access_log)},
      {"ray_alias", [](const Field& flag) { std::ignore = flag.AsBoolean(); }},
      {"proxy_location", ReadProxyLocation},
      {"target_capacity",
       [&](const Field& percent) { config.target_capacity = percent.AsNumber(0, 100); }},
      service,
      Misplaced("rayClusterConfig", "under 'service'"),
      Misplaced("upgradeStrategy", "under 'service'"),
      Misplaced("serviceUnhealthySecondThreshold", "under 'service'"),
      Misplaced("deploymentUnhealthySecondThreshold", "under 'service'"),
      Misplaced("host", "under 'http_options'"),
      Misplaced("port", "under 'http_options'"),
      Misplaced("import_path", "to an entry of 'applications'"),
      Misplaced("runtime_env", "to an entry of 'applications'"),
      Misplaced("deployments", "to an entry of 'applications'"),
  };
  // Such keys only hold what aliases copy elsewhere.
  std::erase_if(field.value().children, [&](const Value& entry) {
    return (entry.anchored || entry.key.starts_with("x-")) &&
           std::ranges::find(keys, entry.key, &Key::name) == keys.end();
  });
  field.ReadKeys(keys);
  if (const auto apps = field.Find("applications"); apps && !apps->value().faulty) {
    CheckReplicasInAll(*apps);
  }
  for (AppConfig& app : config.applications) {
    if (!app.logging_config) app.logging_config = logging;
  }
  InheritRayAlias(field, config.applications);
}

JsonText BesideApplications(Value config) {
  config.Erase("applications");
  return ToJsonText(config);
}

void ReadPlainConfig(Host host, Value& document, Findings& findings, ServeConfig& config) {
  const auto service = [&](const Field& field) { ReadService(host, field, config); };
  ReadConfig(Field(document, "the config", findings), {"service", service}, config);
  config.submitted = BesideApplications(std::move(document));
}

}  // namespace

void ReadManifest(Host host, const Field& spec, Findings& findings, ServeConfig& config) {
  auto document = TakeServeConfig(spec, findings);
  ReadService(host, spec, config);
  if (!document) return;
  const Key service{
      "service",
      [](const Field& field) {
        field.Error("is for a plain config; in a RayService its keys belong under 'spec'");
      },
      Use::kMisplaced};
  ReadConfig(Field(*document, "'serveConfigV2'", findings), service, config);
  if (!spec.value().children.empty()) document->children.emplace_back(spec.value()).key = "service";
  config.submitted = BesideApplications(std::move(*document));
}

Checked<ServeConfig> ParseConfig(std::string_view text, std::string_view source) {
  return ParseConfigFor(Host::kMachine, text, source);
}

ServeConfig ReadServeConfig(Host host, std::string_view text, Findings& findings) {
  ServeConfig config;
  auto documents = ReadDocuments(text, findings);
  if (documents && std::ranges::any_of(*documents, IsKubernetesObject)) {
    if (const auto spec = FindServiceSpec(*documents, findings))
      ReadManifest(host, *spec, findings, config);
  } else if (auto document = OnlyDocument(std::move(documents), findings)) {
    ReadPlainConfig(host, *document, findings, config);
  }
  return config;
}

Checked<ServeConfig> ParseConfigFor(Host host, std::string_view text, std::string_view source) {
  Findings findings(source);
  ServeConfig config = ReadServeConfig(host, text, findings);
  return findings.Conclude(std::move(config));
}

}  // namespace muster::spec
