#include "plan/model_gateway.h"

#include "core/marks.h"

namespace muster::plan {
namespace {

void NoteEmptiedRanks(const core::State& state, Epoch unrouted, Gaps& gaps) {
  const auto owner = state.gangs.find(unrouted);
  if (owner == state.gangs.end()) return;
  const auto& [app, row, ranks] = owner->second;
  const core::Deployment& deployment = state.apps.at(app).deployments.at(row);
  for (int rank = ranks.first; rank < ranks.end(); ++rank) {
    const core::Slot* slot = deployment.WantedSlotOf(rank);
    if (slot != nullptr && !core::Covered(deployment, *slot)) gaps.ranks.insert(rank);
  }
}

}  // namespace

void ModelGateway::Take(const protocol::RouteUpdate& update, const core::State& state) {
  std::set<core::DeploymentId> shrunk;
  for (const protocol::SlotRoute& route : update.slots) {
    const core::DeploymentId id{route.app, core::RowOf(route.deployment)};
    Table& table = tables_[id];
    if (const auto earlier = table.holders.extract(route.slot)) {
      NoteEmptiedRanks(state, earlier.mapped(), table.gaps);
      shrunk.insert(id);
    }
    if (!route.endpoints.empty()) table.holders[route.slot] = route.epoch;
  }
  for (const core::DeploymentId& id : shrunk) {
    if (Table& table = tables_.at(id); table.holders.empty()) table.gaps.whole = true;
  }
}

Gaps ModelGateway::GapsOf(const core::DeploymentId& deployment) const {
  const auto found = tables_.find(deployment);
  return found == tables_.end() ? Gaps() : found->second.gaps;
}

}  // namespace muster::plan
