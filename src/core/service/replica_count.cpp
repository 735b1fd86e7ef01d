#include "service/replica_count.h"

#include <algorithm>

#include <fmt/core.h>

#include "service/refusal.h"
#include "spec/sections.h"
#include "spec/value.h"

namespace muster::service {
namespace {

spec::Value& ChildOrNew(spec::Value& map, const std::string& key, spec::Kind kind) {
  if (map.Find(key) == nullptr) map.children.push_back({.key = key});
  spec::Value& child = *map.Find(key);
  child.kind = kind;
  return child;
}

spec::Value& EntryOrNew(spec::Value& app, const std::string& deployment) {
  auto& entries = ChildOrNew(app, "deployments", spec::Kind::kList).children;
  const auto found = std::ranges::find(
      entries, deployment, [](const spec::Value& entry) { return entry.Find("name")->text; });
  if (found != entries.end()) return *found;
  spec::Value& entry = entries.emplace_back(spec::Value{.kind = spec::Kind::kMap});
  ChildOrNew(entry, "name", spec::Kind::kString).text = deployment;
  return entry;
}

}  // namespace

// Edited as a spec::Value, since a JSON library would round the large integers of `args`.
void SetNumReplicas(spec::AppConfig& app, const std::string& deployment, int replicas) {
  spec::Findings findings("");
  spec::Value document = spec::ReadDocument(app.submitted, findings).value();
  spec::Value& entry = EntryOrNew(document, deployment);
  if (spec::Autoscales(spec::Field(entry, "", findings))) {
    throw Refusal(Refusal::Kind::kPrecondition,
                  fmt::format("deployment '{}' cannot be scaled: it autoscales", deployment));
  }
  spec::Value& count = ChildOrNew(entry, "num_replicas", spec::Kind::kInteger);
  count.text = count.json = std::to_string(replicas);
  app.submitted = spec::ToJsonText(document);

  entry.Erase("name");
  auto known = std::ranges::find(app.deployments, deployment, &spec::DeploymentOverride::name);
  if (known == app.deployments.end()) known = app.deployments.insert(known, {.name = deployment});
  known->options = spec::ToJsonText(entry);
}

}  // namespace muster::service
