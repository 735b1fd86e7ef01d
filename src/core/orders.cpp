#include "core/orders.h"

#include <algorithm>

#include "core/slot.h"

namespace muster::core {
namespace {

using protocol::Phase;

protocol::Standing LastTold(const Member& member) {
  if (member.sent) return member.sent->standing;
  return member.report && member.report->applied ? member.report->applied->standing
                                                 : protocol::Standing{};
}

void Order(Scope& scope, int index, Gang& gang, bool may_launch) {
  const State& state = scope.turn.state;
  for (int number = 0; std::cmp_less(number, gang.members.size()); ++number) {
    Member& member = gang.members[number];
    if (!member.report || member.In(Phase::kExited)) continue;
    if (!member.Launched() && !may_launch) continue;
    const protocol::Settings settings{gang.record.tuning,
                                      StandingOf(scope.deployment, index, gang, number)};
    if (!member.orders_owed && member.sent == settings) continue;
    member.orders_owed = false;
    member.sent = settings;
    protocol::Orders orders{
        .term = state.term,
        .identity = {.app = scope.app.name(),
                     .replica = ReplicaIdOf(state.cluster, gang.epoch(), number),
                     .rank = RankOf(index, number),
                     .epoch = gang.epoch()},
        .launch = gang.record.launch,
        .settings = settings,
        .stop_within = gang.exit.stop_within,
    };
    scope.turn.Run(SendOrders{gang.epoch(), number, std::move(orders)});
  }
}

}  // namespace

const Gang* PlacedGang(const Deployment& deployment, int index) {
  if (index >= deployment.WantedSlots()) return nullptr;
  const Slot& slot = deployment.slots[index];
  if (slot.serving) return &*slot.serving;
  if (slot.successor && slot.successor->Held()) return &*slot.successor;
  // A slot between holders keeps its place, or each restart would renumber its neighbours twice.
  const auto last = std::find_if(slot.stopping.rbegin(), slot.stopping.rend(),
                                 [](const Gang& gang) { return gang.Held(); });
  return last == slot.stopping.rend() ? nullptr : &*last;
}

protocol::Standing StandingOf(const Deployment& deployment, int index, const Gang& gang,
                              int member) {
  const Member& known = gang.members[member];
  if (deployment.slots[index].IsStopping(gang) || index >= deployment.WantedSlots()) {
    return LastTold(known);
  }
  const auto position =
      &gang == PlacedGang(deployment, index)
          ? deployment.node_ranks.PositionOf(RankOf(index, member))
          : deployment.node_ranks.PositionIfMoved(RankOf(index, member), known.seat.node);
  // A gang of another version goes on with the size that it was split for.
  const spec::Deployment& wanted = *deployment.Wanted();
  const int world_size =
      gang.record.launch == wanted.launch ? wanted.policy.num_replicas : LastTold(known).world_size;
  return {position.node_rank, position.local_rank, world_size};
}

bool AwaitsExclusiveRanks(const State& state, const Slot& slot) {
  const Gang& successor = *slot.successor;
  // A stray's rank is unknown, so it may be this one.
  if (successor.record.tuning.exclusive_ranks && !state.strays.empty()) return true;
  return std::ranges::any_of(slot.Gangs(), [&](const Gang* other) {
    return other != &successor && Excludes(successor, *other) && !other->AllIn(Phase::kExited);
  });
}

void SendOrdersTo(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  if (slot.serving) Order(scope, index, *slot.serving, false);
  if (slot.successor) {
    const bool may_launch = slot.successor->AllHeard() &&
                            scope.turn.now >= slot.successor->launch_after &&
                            !AwaitsExclusiveRanks(scope.turn.state, slot);
    Order(scope, index, *slot.successor, may_launch);
  }
  for (Gang& gang : slot.stopping) {
    // Orders to stop launch nothing, so an idle runner may have them too.
    if (gang.exit.stop_within && !gang.exit.released) Order(scope, index, gang, true);
  }
}

}  // namespace muster::core
