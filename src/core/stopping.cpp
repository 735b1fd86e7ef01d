#include "core/stopping.h"

#include <algorithm>

#include "core/drain.h"
#include "core/routes.h"

namespace muster::core {
namespace {

using std::chrono::seconds;

// What a process gets between SIGTERM and SIGKILL when it has no grace time left, or never served.
constexpr Duration kLeastStopTime = seconds(1);
// How much longer a runner may take to report the exit before the engine ends it.
constexpr Duration kRunnerPatience = seconds(5);
constexpr Duration kStrayGrace = seconds(20);

void Free(Turn& turn, Release release, Exit& exit) {
  exit.released = true;
  turn.state.routing.awaited.erase(release.epoch);
  turn.state.alarms.Clear(release.epoch);
  turn.Run(release);
}

void Await(Turn& turn, Epoch epoch, const Exit& exit) {
  if (!Drained(turn.state.routing, epoch, exit)) turn.state.routing.awaited.insert(epoch);
  if (turn.now < exit.deadline) turn.state.alarms.Set(epoch, exit.deadline);
}

void Signal(Turn& turn, Gang& gang) {
  gang.exit.stop_within = std::max(gang.exit.deadline - turn.now, kLeastStopTime);
  gang.exit.deadline = turn.now + *gang.exit.stop_within + kRunnerPatience;
  for (Member& member : gang.members) member.orders_owed = true;
}

// A caller of the same release may still hold what the gang gave it, such as an ObjectRef.
bool OutlastsCallers(const Scope& scope, const Gang& gang) {
  const spec::Deployment* wanted = scope.deployment.Wanted();
  if (!scope.deployment.pacing.outlasts_callers || wanted == nullptr) return false;
  const bool exclusive = gang.record.tuning.exclusive_ranks || wanted->tuning.exclusive_ranks;
  return !exclusive && gang.record.launch.code != wanted->launch.code &&
         gang.AllIn(protocol::Phase::kReady) && !DisplacementOf(scope.turn.state, gang);
}

void SignalIfDue(Scope& scope, Gang& gang) {
  Turn& turn = scope.turn;
  Exit& exit = gang.exit;
  const bool drained = Drained(turn.state.routing, gang.epoch(), exit);
  const bool lingers = drained && exit.unrouted_at && OutlastsCallers(scope, gang);
  if (turn.now < exit.deadline && (!drained || lingers)) return;
  // Its own grace time is not spent on the wait for its callers.
  if (lingers) exit.deadline = turn.now + gang.record.tuning.graceful_shutdown_timeout;
  Signal(turn, gang);
}

void AdvanceExit(Scope& scope, Gang& gang) {
  Turn& turn = scope.turn;
  Exit& exit = gang.exit;
  const Routing& routing = turn.state.routing;
  if (exit.released) return;
  if (const auto displaced = DisplacementOf(turn.state, gang); displaced && !exit.stop_within) {
    exit.deadline = std::min(exit.deadline, displaced->deadline.value_or(Time::max()));
  }
  if (!exit.stop_within) SignalIfDue(scope, gang);

  const bool overdue = exit.stop_within && turn.now >= exit.deadline;
  // Its address stays booked while any gateway's table may name it.
  if ((gang.Ended() || overdue) && Unrouted(routing, exit)) {
    return Free(turn, {gang.epoch(), gang.record.tuning.exclusive_ranks}, exit);
  }
  Await(turn, gang.epoch(), exit);
}

void MoveToStopping(Scope& scope, Slot& slot, std::optional<Gang>& gang, const Exit& exit) {
  gang->exit = exit;
  gang->waiting.reset();
  scope.turn.state.alarms.Clear(gang->epoch());
  slot.stopping.push_back(std::move(*gang));
  gang.reset();
  scope.StoreSlot(slot);
}

}  // namespace

Exit ExitFromRoutes(Turn& turn, Duration grace) {
  return {.unrouted_at = turn.NextRoutes(), .deadline = turn.now + grace};
}

void RetireHolder(Scope& scope, Slot& slot) {
  std::optional<Gang>& holder = slot.serving;
  const Duration grace = holder->record.tuning.graceful_shutdown_timeout;
  MoveToStopping(scope, slot, holder, ExitFromRoutes(scope.turn, grace));
  slot.stopping.back().exit.began_at = scope.turn.now;
  scope.pending.insert(slot.ranks);
}

void AbandonSuccessor(Scope& scope, Slot& slot) {
  MoveToStopping(scope, slot, slot.successor, {.deadline = scope.turn.now});
}

void AdvanceStopping(Scope& scope, Slot& slot) {
  for (Gang& gang : slot.stopping) AdvanceExit(scope, gang);
}

void AddStray(Turn& turn, Epoch epoch) {
  turn.state.last_epoch = std::max(turn.state.last_epoch, epoch);
  turn.state.strays.emplace(epoch, ExitFromRoutes(turn, kStrayGrace));
  AdvanceStray(turn, epoch);
}

void AdvanceStray(Turn& turn, Epoch epoch) {
  Exit& exit = turn.state.strays.at(epoch);
  const Routing& routing = turn.state.routing;
  if (exit.released) return;
  if (Drained(routing, epoch, exit) || (Unrouted(routing, exit) && turn.now >= exit.deadline)) {
    return Free(turn, {epoch}, exit);
  }
  Await(turn, epoch, exit);
}

}  // namespace muster::core
