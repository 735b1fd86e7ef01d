#include "core/reconcile.h"

#include <algorithm>

#include "base/error.h"
#include "core/autoscaling.h"
#include "core/invariants.h"
#include "core/marks.h"
#include "core/orders.h"
#include "core/rollout.h"
#include "core/routes.h"
#include "core/slot.h"

namespace muster::core {
namespace {

void MakeAllPending(Scope& scope) {
  Deployment& deployment = scope.deployment;
  for (int first = 0, wanted = deployment.WantedReplicas(); first < wanted;) {
    const Ranks ranks{deployment.Wanted()->launch.GangSize(), first};
    deployment.slots[ranks].ranks = ranks;
    first = ranks.end();
  }
  for (const auto& [ranks, slot] : deployment.slots) scope.pending.insert(ranks);
}

// Returns the slots that were advanced.
std::set<Ranks> Decide(Scope& scope) {
  std::set<Ranks> advanced;
  while (true) {
    if (std::exchange(scope.review_all, false)) MakeAllPending(scope);
    while (!scope.pending.empty() && !scope.review_all) {
      Slot& slot = scope.deployment.slots.at(scope.pending.extract(scope.pending.begin()).value());
      AdvanceSlot(scope, slot);
      Remark(scope.turn.state, scope.deployment, slot);
      advanced.insert(slot.ranks);
    }
    if (!scope.review_all) AdvanceRollout(scope);
    if (!scope.review_all && scope.pending.empty()) return advanced;
  }
}

// Adds the slots whose standing changes because these moved.
void Renumber(Deployment& deployment, std::set<Ranks>& slots) {
  for (const Ranks& ranks : slots) {
    for (int rank = ranks.first; rank < ranks.end(); ++rank) {
      deployment.node_ranks.Place(rank, PlacedNode(deployment, rank));
    }
  }
  for (const int rank : deployment.node_ranks.Renumber()) {
    slots.insert(deployment.WantedSlotOf(rank)->ranks);
  }
}

}  // namespace

void Reconcile(Scope& scope) {
  const State& state = scope.turn.state;
  Deployment& deployment = scope.deployment;
  std::set<Ranks> slots = Decide(scope);
  Renumber(deployment, slots);
  RouteSlots(scope, slots);
  for (const Ranks& ranks : slots) {
    Slot& slot = deployment.slots.at(ranks);
    SendOrdersTo(scope, slot);
    Remark(state, deployment, slot);
    const std::string_view broken = BrokenSlotRule(state, deployment, scope.IdOf(slot));
    Require(broken.empty(), broken);
    if (slot.Empty() && !deployment.Wants(slot)) deployment.slots.erase(ranks);
  }
  NoteCompletion(scope);
  WatchLoad(scope);
}

}  // namespace muster::core
