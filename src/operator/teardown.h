// The last steps of stopping a service. They block.
#pragma once

#include "operator/service_state.h"

namespace muster::service {

enum class Config { kForget, kKeep };

// Kills the controllers and replicas of all clusters, and frees their bookings.
void FreeClusters(ServiceState& state);

// Kills every process that carries the service's marker, and removes the saved routes to them.
// Throws Error if some will not die.
void SweepProcesses(const protocol::Layout& layout);

// Erases the config, the clusters and their code. Requires: the clusters have been freed.
void EraseService(ServiceState& state);

struct StoppedWithoutOperator {
  bool was_running = false;
  bool state_usable = true;  // If not, its files were left as they are.
};

// Ends what a dead operator left, at once and whatever the state files' condition, and forgets the
// config. Throws FolderInUse if an operator runs.
StoppedWithoutOperator StopWithoutOperator(const std::filesystem::path& state_dir);

}  // namespace muster::service
