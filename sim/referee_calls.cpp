// The judging of what composition promises.
#include <algorithm>

#include "sim/referee.h"
#include "sim/world.h"

namespace muster::sim {
namespace {

bool MayCall(const spec::Launch& launch, const std::string& callee) {
  return std::ranges::count(launch.callees, callee) > 0;
}

}  // namespace

// Whether any version that the deployment has on record, or still runs, calls `callee`.
bool Referee::EverCalls(const core::DeploymentId& caller, const core::DeploymentRecord& record,
                        const std::string& callee) const {
  if (MayCall(record.target.launch, callee)) return true;
  if (record.last_good && MayCall(record.last_good->launch, callee)) return true;
  return std::ranges::any_of(lives_, [&](const auto& entry) {
    const Life& life = entry.second;
    return life.slot.app == caller.app && life.slot.row == caller.row &&
           MayCall(life.record.launch, callee);
  });
}

void Referee::CheckNoCallerRuns(const core::DeploymentId& id,
                                const core::DeploymentRecord& callee) const {
  if (id.row == core::kIngress || apps_.at(id.app).lacked_room) return;
  for (const auto& [epoch, reservation] : world_.engine.reservations()) {
    const auto found = lives_.find(epoch);
    if (found == lives_.end() || !reservation.AnyProcessRuns()) continue;
    const Life& life = found->second;
    const spec::Launch& caller = life.record.launch;
    if (life.slot.app != id.app || life.recordless) continue;
    Expect(!MayCall(caller, callee.target.launch.deployment) ||
               EverCalls(id, callee, caller.deployment),
           "P1: {}{} is deleted while its caller {} runs", id.app, id.row, epoch);
  }
}

void Referee::NoteDeletion(const core::DeploymentId& id, const core::DeploymentRecord& record) {
  const bool was_deleting = std::exchange(deployments_[id].deleting, record.deleting);
  if (record.dropped && !record.deleting) {
    world_.universe.Reach(was_deleting ? Probe::kCalleeBroughtBack : Probe::kCalleeKept);
  }
  if (record.deleting && !was_deleting) CheckNoCallerRuns(id, record);
}

}  // namespace muster::sim
