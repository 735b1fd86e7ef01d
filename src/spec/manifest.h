// Kubernetes manifests, of which Muster reads the RayService or MusterService.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "spec/field.h"
#include "spec/service.h"

namespace muster::spec {

inline constexpr std::string_view kServeConfig = "serveConfigV2";
inline constexpr std::string_view kRestartedAt = "restartedAt";
inline constexpr std::string_view kPickledApplications = "pickledApplications";

// What the replicas will run in, which decides what Pod templates mean.
enum class Host { kMachine, kPods };

Checked<ServeConfig> ParseConfigFor(Host host, std::string_view text, std::string_view source);

void ReadManifest(Host host, const Field& spec, Findings& findings, ServeConfig& config);

bool IsKubernetesObject(const Value& document);

// The `spec` of the one service among `documents`. Each of the others gets a warning.
std::optional<Field> FindServiceSpec(std::vector<Value>& documents, Findings& findings);

// Removes `serveConfigV2` from a service's spec, and returns the config that it holds.
std::optional<Value> TakeServeConfig(const Field& spec, Findings& findings);

// The rest of that spec, or the `service` of a plain config.
void ReadService(Host host, const Field& field, ServeConfig& config);

// `rayClusterConfig`.
void ReadClusterConfig(Host host, const Field& field, ServeConfig& config);

// The same, for the groups that it gives Pods. Requires: `kubernetes` has been read.
void ReadGroups(const Field& field, PodConfig& pods, FrontDoor& front_door);

// Of a Pod template. Ray runs in it, and so does a replica.
std::optional<Field> FirstContainer(const std::optional<Field>& pod_template);

void ReadKubernetes(const Field& field, PodConfig& pods, FrontDoor& front_door);

// `serveService` or `headService`.
void ReadServiceObject(const Field& field, JsonText& text);

void MoveToLine(Value& value, int line);

}  // namespace muster::spec
