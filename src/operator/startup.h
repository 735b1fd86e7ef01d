// What `muster run` does before it starts a process: settles the record, the nodes and the sockets
// from its options and from what an earlier run left.
#pragma once

#include <memory>
#include <optional>

#include "operator/intake.h"
#include "operator/listeners.h"
#include "operator/run.h"
#include "operator/service_state.h"

namespace muster::service {

struct Startup {
  std::unique_ptr<ServiceState> state;
  Listeners listeners;
  Fd metrics_listener;             // May be empty.
  std::optional<Process> gateway;  // If one survives.
  std::string token;
  Surroundings surroundings;      // For later configs. A kept config keeps its folder.
  bool first_deployment = false;  // TARGET was applied, with nothing earlier to fall back on.
};

// Throws Error, having changed nothing that runs.
Startup StartUp(const FolderLock& lock, const RunOptions& options, const Surroundings& surroundings,
                Time now, Console& console);

}  // namespace muster::service
