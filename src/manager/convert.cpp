#include "manager/convert.h"

#include <algorithm>
#include <filesystem>

#include <boost/algorithm/string/join.hpp>
#include <fmt/core.h>

#include "kube/names.h"
#include "manager/ray_leftovers.h"
#include "manager/tree.h"
#include "spec/manifest.h"
#include "spec/resource.h"
#include "spec/yaml_writer.h"

namespace muster::manager {
namespace {

using spec::Findings;
using spec::Value;

std::optional<Value> ReadQuietly(std::string_view text) {
  Findings ignored("");
  return spec::ReadDocument(text, ignored);
}

// Keeps the user's text, with its comments, wherever one more line does the job.
void TurnOnAlias(Value& config) {
  std::optional<Value> tree =
      config.kind == spec::Kind::kString ? ReadQuietly(config.text) : config;
  if (!tree || tree->Find("ray_alias") != nullptr) return;
  tree->children.insert(tree->children.begin(), spec::PlainScalar("true"))->key = "ray_alias";
  const std::string text = "ray_alias: true\n" + config.text;
  const auto reread = ReadQuietly(text);
  const bool agrees = reread && spec::ToJsonText(*reread) == spec::ToJsonText(*tree);
  SetText(config, agrees ? text : spec::ToYaml(*tree));
}

// KubeRay always makes a head Service, and gives the head's `serviceType` to both Services.
void KeepServices(Value& service) {
  Value* cluster = At(service, {"spec", "rayClusterConfig"});
  if (cluster == nullptr || cluster->Find("headGroupSpec") == nullptr) return;
  Value& head = *cluster->Find("headGroupSpec");
  SetDefault(head, {"headService", "metadata", "name"},
             TextAt(service, {"metadata", "name"}) + "-head-svc");
  for (const Value& annotation : ChildrenAt(*cluster, {"headServiceAnnotations"})) {
    SetDefault(head, {"headService", "metadata", "annotations", annotation.key}, annotation.text);
  }
  const std::string type = TextAt(head, {"serviceType"});
  const bool has_type = !type.empty() && type != "ClusterIP";
  if (has_type) SetDefault(head, {"headService", "spec", "type"}, type);
  head.Erase("serviceType");
  cluster->Erase("headServiceAnnotations");
  if (has_type) SetDefault(service, {"spec", "serveService", "spec", "type"}, type);
}

void WarnOfThresholds(Value& body, const spec::ServiceOptions& options, Findings& findings) {
  const auto warn = [&](std::string_view key, std::optional<Duration> limit, const char* trouble) {
    if (!limit) return;
    const Value* stated = body.Find(key);
    findings.Warn(
        stated == nullptr ? body.line : stated->line,
        fmt::format("'{}' acts here, though KubeRay ignores it: a new cluster replaces "
                    "one {} for {} s{}. 'off' switches that off",
                    key, trouble, ToSeconds(*limit), stated == nullptr ? " (the default)" : ""));
  };
  warn("serviceUnhealthySecondThreshold", options.app_unhealthy_limit,
       "with an application that has been unhealthy");
  warn("deploymentUnhealthySecondThreshold", options.controller_unreachable_limit,
       "whose controller has not answered");
}

// As its operator will. Takes a copy, since reading changes the tree.
void Validate(Value service, Findings& findings) {
  const std::string name = TextAt(service, {"metadata", "name"});
  if (const auto problem = kube::ServiceNameProblem(name)) {
    findings.Error(service.line,
                   fmt::format("the name {} cannot be used: {}", spec::Quote(name), *problem));
  }
  Value& body = Make(service, {"spec"});
  const std::string json = spec::ToJsonText(body);
  const std::size_t reports = findings.Reports();
  spec::ServeConfig config;
  spec::ReadManifest(spec::Host::kPods, spec::Field(body, "'spec'", findings), findings, config);
  WarnOfThresholds(body, config.service, findings);
  if (findings.Reports() != reports) return;
  // It also refuses what Pods cannot do, but no longer knows the file's lines.
  for (const std::string& error : spec::ParseResourceSpec(json).errors) {
    findings.Error(body.line, error);
  }
}

void MarkAsOurs(Value& service) {
  SetText(Make(service, {"apiVersion"}), kube::kMusterService.api_version);
  SetText(Make(service, {"kind"}), kube::kMusterService.name);
}

void ConvertRayService(Value& service, Findings& findings) {
  MarkAsOurs(service);
  DropRayLeftovers(service, findings);
  KeepServices(service);
  Validate(service, findings);
  if (findings.Reports() == 0) TurnOnAlias(Make(service, {"spec", spec::kServeConfig}));
}

void WarnOfRaySelectors(const Value& value, bool in_selector, Findings& findings) {
  if (in_selector && value.key.starts_with("ray.io/")) {
    findings.Warn(value.line, fmt::format("{} selects none of Muster's Pods, whose labels are '{}' "
                                          "and '{}'; requests go to those of the role '{}'",
                                          spec::Quote(value.key), kube::kServiceLabel,
                                          kube::kRoleLabel, kube::role::kGateway));
  }
  in_selector = in_selector || value.key == "selector" || value.key == "podSelector";
  for (const Value& child : value.children) WarnOfRaySelectors(child, in_selector, findings);
}

// Returns how many services it is, or holds if it is a List.
int ConvertObject(Value& object, Findings& findings) {
  const std::string kind = TextAt(object, {"kind"});
  if (kind == "RayService") {
    ConvertRayService(object, findings);
    return 1;
  }
  if (kind == kube::kMusterService.name) return 1;
  if (!kind.ends_with("List")) {
    WarnOfRaySelectors(object, false, findings);
    return 0;
  }
  if (kind == "RayServiceList") {
    SetText(Make(object, {"apiVersion"}), "v1");
    SetText(Make(object, {"kind"}), "List");
  }
  int services = 0;
  for (Value& item : ChildrenAt(object, {"items"})) services += ConvertObject(item, findings);
  return services;
}

// Gives each group's container the image unless it has one, and makes a group if there is none.
void SupplyImage(Value& cluster, const std::string& image) {
  if (cluster.Find("headGroupSpec") == nullptr &&
      ChildrenAt(cluster, {"workerGroupSpecs"}).empty()) {
    Value& groups = Make(cluster, {"workerGroupSpecs"});
    groups.kind = spec::Kind::kList;
    SetDefault(groups.children.emplace_back(), {"groupName"}, "workers");
  }
  const auto supply = [&](Value& group) {
    Value& containers = Make(group, {"template", "spec", "containers"});
    if (containers.kind == spec::Kind::kNull) containers.kind = spec::Kind::kList;
    if (containers.children.empty()) containers.children.emplace_back();
    SetDefault(containers.children.front(), {"name"}, "replica");
    SetDefault(containers.children.front(), {"image"}, image);
  };
  if (Value* head = cluster.Find("headGroupSpec")) supply(*head);
  std::ranges::for_each(ChildrenAt(cluster, {"workerGroupSpecs"}), supply);
}

Value WrapConfig(Value config, const std::string& name, const ConvertOptions& options,
                 Findings& findings) {
  Value service;
  MarkAsOurs(service);
  SetText(Make(service, {"metadata", "name"}), name);
  Value& body = Make(service, {"spec"});
  if (const Value* settings = config.Find("service")) {
    body = *settings;
    body.key = "spec";
    config.Erase("service");
  }
  if (options.image) {
    SupplyImage(Make(body, {"rayClusterConfig"}), *options.image);
  } else if (body.Find("rayClusterConfig") == nullptr) {
    findings.Error(config.line, "a Serve config names no image for its replicas; pass --image");
    return service;
  }
  config.key = spec::kServeConfig;
  Make(body, {spec::kServeConfig}) = config;
  Validate(service, findings);
  SetText(Make(body, {spec::kServeConfig}), spec::ToYaml(config));
  return service;
}

std::vector<Value> ConvertDocuments(std::vector<Value> documents, const std::string& source,
                                    const ConvertOptions& options, Findings& findings) {
  if (std::ranges::none_of(documents, spec::IsKubernetesObject)) {
    auto config = spec::OnlyDocument(std::move(documents), findings);
    if (!config) return {};
    if (config->kind != spec::Kind::kMap) {
      findings.Error(config->line, "this is neither a RayService nor a Serve config");
      return {};
    }
    const std::string name = options.name.value_or(std::filesystem::path(source).stem());
    if (!options.name && kube::ServiceNameProblem(name)) {
      findings.Error(config->line, "the service cannot be named after this file; pass --name");
      return {};
    }
    return {WrapConfig(std::move(*config), name, options, findings)};
  }
  const int line = documents.front().line;
  if (options.image || options.name) {
    findings.Error(line, "--image and --name go with a Serve config; a manifest has its own");
  }
  std::erase_if(documents, [](const Value& one) { return one.kind == spec::Kind::kNull; });
  int services = 0;
  for (Value& document : documents) services += ConvertObject(document, findings);
  if (services == 0) findings.Error(line, "this file has no RayService");
  return documents;
}

}  // namespace

spec::Checked<std::string> Convert(std::string_view text, const std::string& source,
                                   const ConvertOptions& options) {
  Findings findings(source);
  std::vector<std::string> texts;
  if (auto documents = spec::ReadDocuments(text, findings)) {
    for (const Value& document :
         ConvertDocuments(std::move(*documents), source, options, findings)) {
      texts.push_back(spec::ToYaml(document));
    }
  }
  return findings.Conclude(boost::join(texts, "---\n"));
}

}  // namespace muster::manager
