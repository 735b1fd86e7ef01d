#include "core/orders.h"

#include <algorithm>

#include "core/identity.h"
#include "core/slot.h"

namespace muster::core {
namespace {

using protocol::Phase;

protocol::Standing LastTold(const Member& member) {
  if (member.sent) return member.sent->standing;
  return member.report && member.report->applied ? member.report->applied->standing
                                                 : protocol::Standing{};
}

// The gang whose nodes count as the slot's, or null. A holder's count until it is replaced, so
// serving replicas agree with each other, and a successor that never serves disturbs none of them.
const Gang* PlacedGang(const Deployment& deployment, const Slot& slot) {
  if (!deployment.Wants(slot)) return nullptr;
  if (slot.serving) return &*slot.serving;
  if (slot.successor && slot.successor->Held()) return &*slot.successor;
  // A slot between holders keeps its place, or each restart would renumber its neighbours twice.
  const auto last = std::find_if(slot.stopping.rbegin(), slot.stopping.rend(),
                                 [](const Gang& gang) { return gang.Held(); });
  return last == slot.stopping.rend() ? nullptr : &*last;
}

void Order(Scope& scope, Slot& slot, Gang& gang, bool may_launch) {
  const State& state = scope.turn.state;
  for (int number = 0; std::cmp_less(number, gang.members.size()); ++number) {
    Member& member = gang.members[number];
    if (!member.report || member.In(Phase::kExited)) continue;
    if (!member.Launched() && !may_launch) continue;
    const protocol::Settings settings{gang.record.tuning,
                                      StandingOf(scope.deployment, slot, gang, number)};
    if (!member.orders_owed && member.sent == settings) continue;
    member.orders_owed = false;
    member.sent = settings;
    protocol::Orders orders{
        .term = state.term,
        .identity = {.app = scope.app.name(),
                     .replica = ReplicaIdOf(state.cluster, gang.epoch(), number),
                     .rank = slot.ranks.first + number,
                     .epoch = gang.epoch(),
                     .gang = GangIdentityOf(state.cluster, gang, number)},
        .launch = gang.record.launch,
        .settings = settings,
        .stop_within = gang.exit.stop_within,
    };
    scope.turn.Run(SendOrders{gang.epoch(), number, std::move(orders)});
  }
}

}  // namespace

NodeName PlacedNode(const Deployment& deployment, int rank) {
  const Slot* slot = deployment.WantedSlotOf(rank);
  const Gang* gang = slot != nullptr ? PlacedGang(deployment, *slot) : nullptr;
  return gang != nullptr ? gang->members[rank - slot->ranks.first].seat.node : "";
}

protocol::Standing StandingOf(const Deployment& deployment, const Slot& slot, const Gang& gang,
                              int member) {
  const Member& known = gang.members[member];
  if (slot.IsStopping(gang) || !deployment.Wants(slot)) {
    return LastTold(known);
  }
  const auto position =
      &gang == PlacedGang(deployment, slot)
          ? deployment.node_ranks.PositionOf(slot.ranks.first + member)
          : deployment.node_ranks.PositionIfMoved(slot.ranks.first + member, known.seat.node);
  // A gang of another version goes on with the size that it was split for.
  const spec::Deployment& wanted = *deployment.Wanted();
  const int world_size = gang.record.launch == wanted.launch ? deployment.WantedReplicas()
                                                             : LastTold(known).world_size;
  return {position.node_rank, position.local_rank, world_size};
}

bool AwaitsExclusiveRanks(const State& state, const Deployment& deployment, const Slot& slot) {
  const Gang& successor = *slot.successor;
  // A stray's rank is unknown, so it may be this one.
  if (successor.record.tuning.exclusive_ranks && !state.strays.empty()) return true;
  return std::ranges::any_of(deployment.Forerunners(slot), [&](const Gang* other) {
    return Excludes(successor, *other) && !other->AllIn(Phase::kExited);
  });
}

void SendOrdersTo(Scope& scope, Slot& slot) {
  if (slot.serving) Order(scope, slot, *slot.serving, false);
  if (slot.successor) {
    const bool may_launch = slot.successor->AllHeard() &&
                            scope.turn.now >= slot.successor->launch_after &&
                            !AwaitsExclusiveRanks(scope.turn.state, scope.deployment, slot);
    Order(scope, slot, *slot.successor, may_launch);
  }
  for (Gang& gang : slot.stopping) {
    // Orders to stop launch nothing, so an idle runner may have them too.
    if (gang.exit.stop_within && !gang.exit.released) Order(scope, slot, gang, true);
  }
}

}  // namespace muster::core
