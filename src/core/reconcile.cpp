#include "core/reconcile.h"

#include <algorithm>

#include "base/error.h"
#include "core/invariants.h"
#include "core/marks.h"
#include "core/orders.h"
#include "core/rollout.h"
#include "core/routes.h"
#include "core/slot.h"

namespace muster::core {
namespace {

void MakeAllPending(Scope& scope) {
  std::vector<Slot>& slots = scope.deployment.slots;
  slots.resize(std::max<std::size_t>(slots.size(), scope.deployment.WantedSlots()));
  for (int index = 0; std::cmp_less(index, slots.size()); ++index) scope.pending.insert(index);
}

// Returns the slots that were advanced.
std::set<int> Decide(Scope& scope) {
  std::set<int> advanced;
  do {
    if (std::exchange(scope.review_all, false)) MakeAllPending(scope);
    for (const int index : std::exchange(scope.pending, {})) {
      AdvanceSlot(scope, index);
      Remark(scope.turn.state, scope.deployment, index);
      advanced.insert(index);
    }
    if (!scope.review_all) AdvanceRollout(scope);
  } while (scope.review_all || !scope.pending.empty());
  return advanced;
}

// Adds the slots whose standing changes because these moved.
void Renumber(Deployment& deployment, std::set<int>& slots) {
  for (const int index : slots) {
    const Gang* placed = PlacedGang(deployment, index);
    for (int member = 0; member < kGangSize; ++member) {
      deployment.node_ranks.Place(RankOf(index, member),
                                  placed != nullptr ? placed->members[member].seat.node : "");
    }
  }
  for (const int rank : deployment.node_ranks.Renumber()) slots.insert(SlotOf(rank));
}

void DropEmptySurplus(Deployment& deployment) {
  std::vector<Slot>& slots = deployment.slots;
  while (std::cmp_greater(slots.size(), deployment.WantedSlots()) && slots.back().Empty()) {
    slots.pop_back();
  }
}

}  // namespace

void Reconcile(Scope& scope) {
  const State& state = scope.turn.state;
  std::set<int> slots = Decide(scope);
  Renumber(scope.deployment, slots);
  for (const int index : slots) {
    SendOrdersTo(scope, index);
    RouteSlot(scope, index);
    Remark(state, scope.deployment, index);
    const std::string_view broken = BrokenSlotRule(state, scope.deployment, scope.IdOf(index));
    Require(broken.empty(), broken);
  }
  NoteCompletion(scope);
  DropEmptySurplus(scope.deployment);
}

}  // namespace muster::core
