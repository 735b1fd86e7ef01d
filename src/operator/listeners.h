// The service's two listening sockets. The operator and the gateway both hold both, so that while
// either is dead new connections wait instead of being refused.
#pragma once

#include <optional>

#include "base/fd.h"
#include "base/process.h"
#include "net/sockets.h"
#include "protocol/layout.h"

namespace muster::service {

struct Listeners {
  Fd requests;
  Fd control;
};

// Throws Error if either address is taken.
Listeners Listen(const net::Address& requests, int control_port);

struct LiveGateway {
  Process process;
  Listeners listeners;
};

// Finds the gateway that an earlier operator left, and gets its sockets. Empty if there is none.
// Throws Error if it lives and does not answer.
std::optional<LiveGateway> FindGateway(const protocol::Layout& layout,
                                       const std::optional<ProcessId>& recorded);

}  // namespace muster::service
