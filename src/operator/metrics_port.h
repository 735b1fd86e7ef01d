// Chooses and opens the metrics port of a service on this machine.
#pragma once

#include <optional>
#include <string>

#include "base/fd.h"
#include "protocol/layout.h"

namespace muster::service {

struct MetricsPortWish {
  std::optional<std::string> host;
  std::optional<int> port;
  // The processes of an earlier run are adopted, so Prometheus still looks where that listened.
  bool adopting = false;
  std::optional<int> grpc_port;  // The gateway's, which it may not have opened yet.
};

// MUSTER_METRICS_PORT, if it is set. Throws Error if it is no port.
std::optional<int> MetricsPortFromEnvironment();

struct MetricsPort {
  Fd listener;
  std::string warning;  // Why there is no listener, if there is none.
};

// Throws Error if an address that was asked for cannot be had. Any other is done without.
MetricsPort OpenMetricsPort(const protocol::Layout& layout, const MetricsPortWish& wish);

// For the operator that adopts this one's processes. Never throws.
void RememberMetricsPort(const protocol::Layout& layout, const Fd& listener);

}  // namespace muster::service
