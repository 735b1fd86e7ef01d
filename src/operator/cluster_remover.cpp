#include "operator/cluster_remover.h"

#include <csignal>
#include <memory>

#include "base/log.h"
#include "operator/log_reader.h"

namespace muster::service {

ClusterRemover::ClusterRemover(net::Loop& loop, ServiceState& state, OnRemoved on_removed)
    : state_(state), on_removed_(std::move(on_removed)), jobs_(loop) {}

void ClusterRemover::Remove(const ClusterId& cluster, std::optional<Process> controller) {
  if (!under_way_.insert(cluster).second) return;
  // Not left to the job: it may hold a lock that an earlier job waits for.
  if (controller) controller->Signal(SIGKILL);
  const auto dying = std::make_shared<std::optional<Process>>(std::move(controller));
  const auto free = [cluster, dying, layout = state_.layout()](const std::stop_token&) {
    if (const std::optional<Process>& process = *dying) process->Reap();
    engine::Machine(layout, store::IfMissing::kFail).FreeCluster(cluster);
  };
  jobs_.Add({.prepare = free, .finish = std::bind_front(&ClusterRemover::Finish, this, cluster)});
}

void ClusterRemover::Close() { jobs_.Close({Refusal::Kind::kUnavailable, "Muster has stopped"}); }

void ClusterRemover::Finish(const ClusterId& cluster, const std::optional<Refusal>& failure) {
  under_way_.erase(cluster);
  if (failure) return LogWarning("cannot free cluster {} yet: {}", cluster, failure->what());
  try {
    state_.store().DeleteScope(cluster);
  } catch (const Error& error) {
    return LogWarning("cannot erase cluster {} yet: {}", cluster, error.what());
  }
  on_removed_(cluster);
  // Only now does it count as deleted.
  PruneClusterLogs(state_.layout(), state_.record().fleet);
}

}  // namespace muster::service
