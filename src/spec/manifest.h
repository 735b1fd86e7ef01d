// Kubernetes manifests, of which Muster reads the RayService.
#pragma once

#include <optional>
#include <vector>

#include "spec/field.h"
#include "spec/service.h"

namespace muster::spec {

bool IsKubernetesObject(const Value& document);

// The `spec` of the one RayService among `documents`. Each of the others gets a warning.
std::optional<Field> FindServiceSpec(std::vector<Value>& documents, Findings& findings);

// Removes `serveConfigV2` from a RayService's spec, and returns the config that it holds.
std::optional<Value> TakeServeConfig(const Field& spec, Findings& findings);

// The rest of that spec, or the `service` of a plain config.
void ReadService(const Field& field, ServeConfig& config);

// `rayClusterConfig`.
void ReadClusterConfig(const Field& field, ClusterConfig& cluster);

}  // namespace muster::spec
