// Between a MusterService's spec and the service's record, in both directions. Does no I/O.
#pragma once

#include <cstdint>
#include <string>

#include "pod_operator/objects.h"
#include "service/changes.h"
#include "spec/resource.h"

namespace muster::service {

// A resource's spec at one generation.
struct SpecVersion {
  std::int64_t generation = 0;
  kube::Json spec;
};

SpecVersion SpecVersionOf(const kube::Json& resource);

// What the record remembers of it.
AppliedSpec AsApplied(const SpecVersion& version);

// Whether it has a new `restartedAt`.
bool AsksForRestart(const ServiceRecord& record, const SpecVersion& version);

// Applies a spec like `muster deploy`. `change` is its config, with the code taken. Throws Refusal.
ServiceRecord WithSpec(ServiceRecord record, const spec::ResourceSpec& resource,
                       const ConfigChange& change, Time now);

// A change that came by the control API: the record after it, and the spec that says the same.
struct SpecEdit {
  ServiceRecord record;
  kube::Json spec;
};

// `change` is made from `text`. A plain config replaces only `serveConfigV2`. Throws Refusal.
SpecEdit EditByDeploy(const ServiceRecord& record, const SpecVersion& present,
                      const std::string& text, ConfigChange change, Time now);

// For any other change. Throws Refusal unless `before` has applied `present`.
SpecEdit EditByAmendment(const ServiceRecord& before, const SpecVersion& present,
                         ServiceRecord after);

// Both fail with 422 if the resource is another by now, and the first if its generation is.
kube::Request ReplaceSpec(const Site& site, std::int64_t generation, const kube::Json& spec);
kube::Request ReplaceStatus(const Site& site, const kube::Json& status);

}  // namespace muster::service
