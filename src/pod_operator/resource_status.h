// A MusterService's `status`, in RayService's terms. Does no I/O.
#pragma once

#include <cstdint>
#include <string>

#include "kube/names.h"
#include "operator/service_status.h"

namespace muster::service {

// What only the operator on Kubernetes knows.
struct ResourceFacts {
  std::int64_t generation = 0;  // The latest that was applied or rejected.
  std::string rejection;        // Why that one is not in force, or empty.
  std::string apply_faults;     // What the API server refused of our objects, or empty.
  int ready_gateways = 0;
  std::string gateway_trouble;
};

// Equals `previous` unless something has changed. What a controller has not yet told this operator
// stays as it is there.
kube::Json ResourceStatusOf(const kube::Names& names, const ServiceStatus& status,
                            const ResourceFacts& facts, const kube::Json& previous, Time now);

}  // namespace muster::service
