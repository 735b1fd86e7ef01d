// A MusterService as the operator on Kubernetes reads and writes it. docs/kubernetes-service.md
// describes its spec.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/parse.h"

namespace muster::spec {

// An application that serve.run sent.
struct PickledApp {
  AppConfig config;
  std::string pickle;  // The digest of its chunks.
};

struct ResourceSpec {
  ServeConfig config;
  std::string restarted_at;  // A change replaces the replicas. Nothing else is read from it.
  std::vector<PickledApp> pickled;
};

// As ParseConfig, for a service whose replicas are Pods.
Checked<ServeConfig> ParseConfigForPods(std::string_view text, std::string_view source);

// `json` is a resource's `spec`. Only faults inside `serveConfigV2` have a position.
Checked<ResourceSpec> ParseResourceSpec(std::string_view json);

// A file, in the parts that a resource's spec has.
struct SpecParts {
  std::string serve_config;      // As it was written, if it stood by itself.
  std::optional<JsonText> rest;  // Absent for a plain config with no `service`.
};

// Requires: `text` is a valid config or manifest.
SpecParts SplitIntoSpec(std::string_view text);

}  // namespace muster::spec
