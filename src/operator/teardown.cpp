#include "operator/teardown.h"

#include <csignal>

#include <fmt/core.h>

#include "operator/code_store.h"
#include "operator/patience.h"

namespace muster::service {
namespace {

// A process that holds much memory, or a GPU, is slow to die.
constexpr Duration kSweepPatience = std::chrono::seconds(60);

void FreeWithoutOperator(ServiceState& state) {
  const std::optional<ClusterRecord> cluster = state.record().cluster;
  if (!cluster) return;
  if (const auto controller = Process::Adopt(cluster->controller.value_or(ProcessId{}))) {
    controller->Signal(SIGKILL);
    controller->Reap();
  }
  state.machine().FreeCluster(cluster->id);
}

}  // namespace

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
  if (before.cluster) state.store().DeleteScope(before.cluster->id);
  CodeStore(state.layout()).KeepOnly({});
}

StoppedWithoutOperator StopWithoutOperator(const fs::path& state_dir) {
  const FolderLock lock(LayoutOf(state_dir));
  const protocol::Layout& layout = lock.layout();
  StoppedWithoutOperator stopped{.was_running = !FindProcesses(ProcessesOf(layout)).empty()};
  std::optional<ServiceState> state;
  try {
    if (fs::exists(layout.Records())) {
      FreeWithoutOperator(state.emplace(lock, stopped.was_running));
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
