#include "core/slot.h"

#include "core/drain.h"
#include "core/failures.h"
#include "core/marks.h"
#include "core/stopping.h"

namespace muster::core {
namespace {

Need NeedOf(const Scope& scope, int index) {
  return core::NeedOf(scope.turn.state, scope.deployment, index);
}

// Whether a drain's deadline makes the gang leave now. If it will later, sets the alarm.
bool MustLeaveNode(Turn& turn, const Gang& gang) {
  const auto displaced = DisplacementOf(turn.state, gang);
  if (!displaced || !displaced->leave_at) return false;
  if (turn.now >= *displaced->leave_at) return true;
  turn.state.alarms.Set(gang.epoch(), *displaced->leave_at);
  return false;
}

bool SuccessorIsStillUseful(Scope& scope, int index) {
  const Slot& slot = scope.deployment.slots[index];
  const Gang& successor = *slot.successor;
  if (NeedOf(scope, index) == Need::kNothing) return false;
  // It must start with the very user_config, or its failure would be charged to the wrong one.
  const spec::Deployment& wanted = *scope.deployment.Wanted();
  if (successor.record.tuning.user_config != wanted.tuning.user_config) return false;
  if (successor.record.launch != wanted.launch) return false;
  // On a draining node it is still better than an empty slot, and will be moved once it serves.
  if (slot.serving && DisplacementOf(scope.turn.state, successor)) return false;
  return !MustLeaveNode(scope.turn, successor);
}

void SetTuning(Scope& scope, int index, Gang& gang) {
  const spec::Tuning& wanted = scope.deployment.Wanted()->tuning;
  if (gang.record.tuning == wanted) return;
  gang.record.tuning = wanted;
  gang.rejection_noted = false;
  scope.StoreSlot(index);
}

// The successor takes the routes over in the same record, and the same route update.
void Promote(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  if (slot.serving) RetireHolder(scope, index);
  slot.serving = std::exchange(slot.successor, std::nullopt);
  slot.serving->ready_at = scope.turn.now;
  scope.turn.state.alarms.Clear(slot.serving->epoch());
  slot.troubles = {.crashes = slot.troubles.crashes};
  scope.deployment.failures = 0;
  scope.StoreSlot(index);
}

void ReviewSuccessor(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  if (!SuccessorIsStillUseful(scope, index)) return AbandonSuccessor(scope, index);
  Gang& successor = *slot.successor;
  SetTuning(scope, index, successor);
  if (successor.AllIn(protocol::Phase::kReady)) return Promote(scope, index);
  // An exclusive holder stops first, but not before its successor is sure of its room.
  const bool due = successor.AllHeard() && scope.turn.now >= successor.launch_after;
  if (slot.serving && due && Excludes(successor, *slot.serving)) RetireHolder(scope, index);
}

protocol::ReservationRequest RequestFor(const Scope& scope, int index) {
  const Slot& slot = scope.deployment.slots[index];
  const GangRecord& gang = slot.successor->record;
  protocol::ReservationRequest request{
      .epoch = gang.epoch,
      .bundles = {{.resources = gang.launch.resources}},
      .group = SlotKey(scope.IdOf(0)),
      .max_per_node = gang.launch.max_replicas_per_node,
  };
  for (const Gang* other : slot.Gangs()) {
    if (other->epoch() != gang.epoch) request.replaces.push_back(other->epoch());
  }
  return request;
}

void RequestRoom(Scope& scope, int index) {
  Gang& successor = *scope.deployment.slots[index].successor;
  const Time now = scope.turn.now;
  if (!successor.requested && now >= successor.reserve_after) {
    successor.requested = true;
    scope.turn.Run(Reserve{RequestFor(scope, index)});
  }
  WatchSuccessor(scope.turn, successor);
  if (now < successor.launch_after) {
    scope.turn.state.alarms.Set(successor.epoch(), successor.launch_after);
  }
}

void ForgetPastTrouble(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  if (!slot.troubles.latest || NeedOf(scope, index) != Need::kNothing) return;
  slot.troubles = {};
  scope.StoreSlot(index);
}

}  // namespace

void AdvanceSlot(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  HandleFailures(scope, index);
  // A holder that refused its settings, or is out of the routes for them, has its turn already.
  if (NeedsRetuning(scope.deployment, index) &&
      (slot.serving->Rejection() != nullptr || slot.serving->Reconfiguring())) {
    Retune(scope, index);
  }
  if (slot.successor) ReviewSuccessor(scope, index);
  if (slot.serving && MustLeaveNode(scope.turn, *slot.serving)) {
    NoteMissedDeadline(scope, index);
    RetireHolder(scope, index);
  }

  // A replacement that failed keeps its turn, and with it the room that its forerunner held.
  const Need need = NeedOf(scope, index);
  const bool has_turn = need == Need::kSuccessorInTurn && slot.marks[kReplacing];
  if (!slot.successor && (need == Need::kSuccessorNow || has_turn)) StartSuccessor(scope, index);

  // The request goes out before any release, so that it has first claim on the room.
  if (slot.successor) RequestRoom(scope, index);
  AdvanceStopping(scope, index);
  ForgetPastTrouble(scope, index);
}

void StartSuccessor(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  Turn& turn = scope.turn;
  const spec::Deployment& wanted = *scope.deployment.Wanted();
  NoteReplacedForRefusing(scope, index);
  // It backs off holding its room, so that no one else takes it meanwhile. Only when reservations
  // themselves are being lost does the request wait too.
  const Time launch_after = turn.now + BackoffOf(slot.troubles);
  const bool losing = slot.troubles.latest && slot.troubles.latest->fault == Fault::kLost;
  slot.successor = Gang{.record = {turn.NewEpoch(), wanted.launch, wanted.tuning, turn.now},
                        .reserve_after = losing ? launch_after : turn.now,
                        .launch_after = launch_after};
  turn.state.gangs.emplace(slot.successor->epoch(), scope.IdOf(index));
  scope.StoreSlot(index);
}

void Retune(Scope& scope, int index) {
  SetTuning(scope, index, *scope.deployment.slots[index].serving);
}

bool Excludes(const Gang& successor, const Gang& other) {
  return successor.record.tuning.exclusive_ranks || other.record.tuning.exclusive_ranks;
}

}  // namespace muster::core
