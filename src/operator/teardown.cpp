#include "operator/teardown.h"

#include <csignal>

#include <fmt/core.h>

#include "operator/code_store.h"
#include "operator/controller_keeper.h"
#include "operator/patience.h"

namespace muster::service {
namespace {

// A process that holds much memory, or a GPU, is slow to die.
constexpr Duration kSweepPatience = std::chrono::seconds(60);

}  // namespace

void FreeClusters(ServiceState& state) {
  const ServiceRecord& record = state.record();
  // All of them first, so that none takes the room of another.
  for (const ClusterRecord& cluster : record.fleet.clusters) {
    if (const auto controller = AdoptController(record, cluster.id)) {
      controller->Signal(SIGKILL);
      controller->Reap();
    }
  }
  for (const ClusterRecord& cluster : record.fleet.clusters)
    state.machine().FreeCluster(cluster.id);
}

void SweepProcesses(const protocol::Layout& layout) {
  const ProcessMatch match = ProcessesOf(layout);
  if (!PollUntil([&] { return KillProcesses(match) == 0; }, kSweepPatience)) {
    throw Error(fmt::format("some processes with {} in their environment outlast SIGKILL",
                            match.environment_entry));
  }
  fs::remove(layout.SavedRoutes());
}

void EraseService(ServiceState& state) {
  const ServiceRecord before = state.record();
  state.Commit(ServiceRecord{});
  // Second, so that no record ever names a scope that is gone.
  for (const ClusterRecord& cluster : before.fleet.clusters) state.store().DeleteScope(cluster.id);
  fs::remove(state.layout().TaskKey());
  CodeStore(state.layout()).KeepOnly({});
}

StoppedWithoutOperator StopWithoutOperator(const fs::path& state_dir) {
  const FolderLock lock(LayoutOf(state_dir));
  const protocol::Layout& layout = lock.layout();
  StoppedWithoutOperator stopped{.was_running = !FindProcesses(ProcessesOf(layout)).empty()};
  std::optional<ServiceState> state;
  try {
    if (fs::exists(layout.Records())) {
      FreeClusters(state.emplace(lock, stopped.was_running));
    }
  } catch (const Error&) {
    // Ending the processes is the cure for unusable state, so it cannot depend on that state.
    stopped.state_usable = false;
    state.reset();
  }
  SweepProcesses(layout);
  if (state) EraseService(*state);
  return stopped;
}

}  // namespace muster::service
