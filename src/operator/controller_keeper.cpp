#include "operator/controller_keeper.h"

#include "base/files.h"

namespace muster::service {

std::optional<Process> AdoptController(const ServiceRecord& record, const ClusterId& cluster) {
  const ClusterRecord* found = record.fleet.Find(cluster);
  if (found == nullptr || !found->controller) return std::nullopt;
  return Process::Adopt(*found->controller);
}

ControllerKeeper::ControllerKeeper(net::Loop& loop, ServiceState& state, ClusterId cluster,
                                   Console& console, net::Callback on_start)
    : state_(state),
      cluster_(std::move(cluster)),
      on_start_(std::move(on_start)),
      child_(loop, "controller of cluster " + cluster_, console, [this] { return Start(); }) {
  child_.Begin(AdoptController(state.record(), cluster_));
}

Process ControllerKeeper::Start() {
  const protocol::Layout& layout = state_.layout();
  ServiceRecord record = state_.record();
  ClusterRecord* cluster = record.fleet.Find(cluster_);
  Require(cluster != nullptr, "a cluster with a controller is on record");
  // Only before its first controller: later, a missing scope is lost state and must be noticed.
  if (!cluster->controller) state_.store().CreateScope(cluster_);
  std::error_code left_to_the_spawn;
  fs::create_directories(layout.ClusterLogs() / cluster_, left_to_the_spawn);
  HeldProcess held(OptionsForRole("controller", layout, layout.ClusterLogs() / cluster_));
  cluster->controller = held.id();
  state_.Commit(std::move(record));
  on_start_();
  return std::move(held).Release(protocol::Encode(
      protocol::ControllerBootstrap{.state_dir = layout.root(), .cluster = cluster_}));
}

}  // namespace muster::service
