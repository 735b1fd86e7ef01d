// The last steps of stopping a service. They block.
#pragma once

#include "operator/service_state.h"

namespace muster::service {

enum class Config { kForget, kKeep };

// Kills every process that carries the service's marker, and removes the saved routes to them.
// Throws Error if some will not die.
void SweepProcesses(const protocol::Layout& layout);

// Erases the config, the cluster and their code. Requires: the cluster's processes are gone and its
// bookings freed.
void EraseService(ServiceState& state);

struct StoppedWithoutOperator {
  bool was_running = false;
  bool state_usable = true;  // If not, its files were left as they are.
};

// Ends what a dead operator left, at once and whatever the state files' condition, and forgets the
// config. Throws FolderInUse if an operator runs.
StoppedWithoutOperator StopWithoutOperator(const std::filesystem::path& state_dir);

}  // namespace muster::service
