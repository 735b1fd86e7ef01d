#include "core/slot.h"

#include <algorithm>
#include <utility>

#include "core/drain.h"
#include "core/failures.h"
#include "core/marks.h"
#include "core/request.h"
#include "core/stopping.h"

namespace muster::core {
namespace {

Need NeedOf(const Scope& scope, const Slot& slot) {
  return core::NeedOf(scope.turn.state, scope.deployment, slot);
}

// Whether a drain's deadline makes the gang leave now. If it will later, sets the alarm.
bool MustLeaveNode(Turn& turn, const Gang& gang) {
  const auto displaced = DisplacementOf(turn.state, gang);
  if (!displaced || !displaced->leave_at) return false;
  if (turn.now >= *displaced->leave_at) return true;
  turn.state.alarms.Set(gang.epoch(), *displaced->leave_at);
  return false;
}

bool SuccessorIsStillUseful(Scope& scope, Slot& slot) {
  const Gang& successor = *slot.successor;
  if (NeedOf(scope, slot) == Need::kNothing) return false;
  // It must start with the very user_config, or its failure would be charged to the wrong one.
  const spec::Deployment& wanted = *scope.deployment.Wanted();
  if (successor.record.tuning.user_config != wanted.tuning.user_config) return false;
  if (successor.record.launch != wanted.launch) return false;
  // On a draining node it is still better than an empty slot, and will be moved once it serves.
  if (DisplacementOf(scope.turn.state, successor) && Covered(scope.deployment, slot)) return false;
  return !MustLeaveNode(scope.turn, successor);
}

void SetTuning(Scope& scope, Slot& slot, Gang& gang) {
  const spec::Tuning& wanted = scope.deployment.Wanted()->tuning;
  if (gang.record.tuning == wanted) return;
  gang.record.tuning = wanted;
  gang.rejection_noted = false;
  scope.StoreSlot(slot);
}

// Whether a later gang of another size has taken over any of its holder's ranks.
bool Superseded(const Deployment& deployment, const Slot& slot) {
  return std::ranges::any_of(deployment.Overlapping(slot), [&](const Slot* other) {
    return other->serving && other->serving->epoch() > slot.serving->epoch();
  });
}

// The successor takes the routes over in the same record, and the same route update. Holders of
// other sizes have records of their own, and find themselves superseded.
void Promote(Scope& scope, Slot& slot) {
  if (slot.serving) RetireHolder(scope, slot);
  slot.serving = std::exchange(slot.successor, std::nullopt);
  slot.serving->ready_at = scope.turn.now;
  NoteTiming(scope.deployment.startups, scope.turn.now - slot.serving->record.created_at,
             slot.ranks.count);
  scope.turn.state.alarms.Clear(slot.serving->epoch());
  slot.troubles = {.crashes = slot.troubles.crashes};
  scope.deployment.failures = 0;
  scope.StoreSlot(slot);
}

void ReviewSuccessor(Scope& scope, Slot& slot) {
  if (!SuccessorIsStillUseful(scope, slot)) return AbandonSuccessor(scope, slot);
  Gang& successor = *slot.successor;
  SetTuning(scope, slot, successor);
  if (successor.AllIn(protocol::Phase::kReady)) return Promote(scope, slot);
  // An exclusive holder stops first, but not before its successor is sure of its room.
  const bool due = successor.AllHeard() && scope.turn.now >= successor.launch_after;
  if (!due) return;
  for (const Slot* server : scope.deployment.Servers(slot)) {
    if (!Excludes(successor, *server->serving)) continue;
    RetireHolder(scope, scope.deployment.slots.at(server->ranks));
  }
}

void RequestRoom(Scope& scope, Slot& slot) {
  Gang& successor = *slot.successor;
  const Time now = scope.turn.now;
  if (!successor.requested && now >= successor.reserve_after) {
    successor.requested = true;
    scope.turn.Run(Reserve{RequestFor(scope, slot)});
  }
  WatchSuccessor(scope.turn, successor);
  if (now < successor.launch_after) {
    scope.turn.state.alarms.Set(successor.epoch(), successor.launch_after);
  }
}

void ForgetPastTrouble(Scope& scope, Slot& slot) {
  if (!slot.troubles.latest || NeedOf(scope, slot) != Need::kNothing) return;
  slot.troubles = {};
  scope.StoreSlot(slot);
}

}  // namespace

void AdvanceSlot(Scope& scope, Slot& slot) {
  if (slot.serving && Superseded(scope.deployment, slot)) RetireHolder(scope, slot);
  HandleFailures(scope, slot);
  // A holder that refused its settings, or is out of the routes for them, has its turn already.
  if (NeedsRetuning(scope.deployment, slot) &&
      (slot.serving->Refuser() || slot.serving->Reconfiguring())) {
    Retune(scope, slot);
  }
  if (slot.successor) ReviewSuccessor(scope, slot);
  if (slot.serving && MustLeaveNode(scope.turn, *slot.serving)) {
    NoteEarlyLeave(scope, slot, "drain_deadline", "to meet the deadline");
    RetireHolder(scope, slot);
  }

  // A replacement that failed keeps its turn, and with it the room that its forerunner held.
  const Need need = NeedOf(scope, slot);
  const bool has_turn = need == Need::kSuccessorInTurn && slot.marks[kReplacing];
  if (!slot.successor && (need == Need::kSuccessorNow || has_turn)) StartSuccessor(scope, slot);

  // The request goes out before any release, so that it has first claim on the room.
  if (slot.successor) RequestRoom(scope, slot);
  AdvanceStopping(scope, slot);
  ForgetPastTrouble(scope, slot);
}

void StartSuccessor(Scope& scope, Slot& slot) {
  Turn& turn = scope.turn;
  const spec::Deployment& wanted = *scope.deployment.Wanted();
  NoteReplacedForRefusing(scope, slot);
  // It backs off holding its room, so that no one else takes it meanwhile. Only when reservations
  // themselves are being lost does the request wait too.
  const Time launch_after = turn.now + BackoffOf(slot.troubles);
  const bool losing = slot.troubles.latest && slot.troubles.latest->fault == Fault::kLost;
  slot.successor = Gang{.record = {turn.NewEpoch(), wanted.launch, wanted.tuning, turn.now},
                        .reserve_after = losing ? launch_after : turn.now,
                        .launch_after = launch_after};
  turn.state.gangs.emplace(slot.successor->epoch(), scope.IdOf(slot));
  scope.StoreSlot(slot);
}

void Evict(Scope& scope, Slot& slot) {
  if (slot.serving && DisplacementOf(scope.turn.state, *slot.serving)) {
    NoteEarlyLeave(scope, slot, "drain_gap", "since that needs the room of its other members");
  }
  for (const Slot* server : scope.deployment.Servers(slot)) {
    RetireHolder(scope, scope.deployment.slots.at(server->ranks));
  }
}

void Retune(Scope& scope, Slot& slot) { SetTuning(scope, slot, *slot.serving); }

bool Excludes(const Gang& successor, const Gang& other) {
  return successor.record.tuning.exclusive_ranks || other.record.tuning.exclusive_ranks;
}

}  // namespace muster::core
