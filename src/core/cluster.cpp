#include "core/cluster.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/overloaded.h"
#include "core/app.h"
#include "core/autoscaling.h"
#include "core/decider.h"
#include "core/drain.h"
#include "core/invariants.h"
#include "core/reconcile.h"
#include "core/recovery.h"
#include "core/routes.h"
#include "core/stopping.h"

namespace muster::core {
namespace {

using protocol::EngineEvent;

// Lets `change` alter a slot, then draws the consequences.
template <typename Change>
void UpdateSlot(Turn& turn, const SlotId& id, Change change) {
  App& app = turn.state.apps.at(id.app);
  Scope scope(turn, app, id.row);
  Slot& slot = scope.deployment.slots.at(id.ranks);
  change(slot);
  scope.pending.insert(id.ranks);
  scope.ReviewOverlapping(slot);
  Reconcile(scope);
  TidyApp(turn, app);
}

void Revisit(Turn& turn, Epoch epoch) {
  if (const auto owner = turn.state.gangs.find(epoch); owner != turn.state.gangs.end()) {
    UpdateSlot(turn, SlotId(owner->second), [](Slot&) {});
  } else if (turn.state.strays.contains(epoch)) {
    AdvanceStray(turn, epoch);
  }
}

void NoteReport(Gang& gang, const protocol::RunnerReported& reported, Time now) {
  if (std::cmp_greater_equal(reported.member, gang.members.size())) return;
  Member& member = gang.members[reported.member];
  if (member.report && reported.report.phase < member.report->phase) return;
  if (!member.report || reported.report.phase != member.report->phase) gang.silent_since = now;
  member.report = reported.report;
  member.orders_owed = member.orders_owed || reported.reconnected;
}

void Forget(Turn& turn, const SlotId& id, Slot& slot, Epoch epoch) {
  const Exit& exit = slot.GangOf(epoch).exit;
  if (!exit.released) return;
  if (exit.began_at) {
    Deployment& deployment = turn.state.apps.at(id.app).deployments.at(id.row);
    NoteTiming(deployment.shutdowns, turn.now - *exit.began_at, slot.ranks.count);
  }
  std::erase_if(slot.stopping, [&](const Gang& gang) { return gang.epoch() == epoch; });
  turn.state.gangs.erase(epoch);
  turn.Store(id);
}

void HandleGangEvent(Turn& turn, const SlotId& id, Epoch epoch, const EngineEvent& event) {
  UpdateSlot(turn, id, [&](Slot& slot) {
    Gang& gang = slot.GangOf(epoch);
    std::visit(
        Overloaded{
            [&](const protocol::ReservationWaiting& waiting) {
              if (!gang.Held()) gang.waiting = waiting;
            },
            [&](const protocol::ReservationHeld& held) { gang.Hold(held, turn.now); },
            [&](const protocol::ReservationLost& lost) {
              gang.Lose({lost.reason, lost.member, lost.out_of_memory});
            },
            [&](const protocol::RunnerReported& reported) { NoteReport(gang, reported, turn.now); },
            [&](const protocol::ReservationGone&) { Forget(turn, id, slot, epoch); },
            [](const protocol::NodesDraining&) {},
        },
        event);
  });
}

void HandleStrayEvent(Turn& turn, Epoch epoch, const EngineEvent& event) {
  State& state = turn.state;
  if (std::holds_alternative<protocol::ReservationGone>(event)) {
    state.routing.awaited.erase(epoch);
    state.alarms.Clear(epoch);
    // Strays hold back exclusive ranks and the making of room.
    if (state.strays.erase(epoch) != 0 && state.strays.empty()) ReviewAllApps(turn);
  } else if (std::holds_alternative<protocol::ReservationHeld>(event) &&
             !state.strays.contains(epoch)) {
    turn.Announce(Severity::kInfo, "stray", "",
                  fmt::format("Dropping reservation {}, which no record uses.", epoch));
    AddStray(turn, epoch);
  }
}

void HandleEngineEvent(Turn& turn, const EngineEvent& event) {
  State& state = turn.state;
  std::visit(Overloaded{
                 [&](const protocol::NodesDraining& nodes) {
                   if (NoteDrains(state, nodes.drains, turn.now)) ReviewAllApps(turn);
                 },
                 [&](const auto& about) {
                   const Epoch epoch = about.epoch;
                   if (const auto gang = state.gangs.find(epoch); gang != state.gangs.end()) {
                     HandleGangEvent(turn, SlotId(gang->second), epoch, event);
                   } else if (state.imports.contains(epoch)) {
                     HandleImportEvent(turn, state.apps.at(state.imports.at(epoch)), event);
                   } else if (state.deciders.contains(epoch)) {
                     HandleDeciderEvent(turn, state.apps.at(state.deciders.at(epoch)), event);
                   } else {
                     HandleStrayEvent(turn, epoch, event);
                   }
                 },
             },
             event);
}

void RevisitAwaited(Turn& turn) {
  for (const Epoch epoch : std::exchange(turn.state.routing.awaited, {})) Revisit(turn, epoch);
}

void HandleConfirmation(Turn& turn, const GatewayConfirmed& confirmation) {
  NoteConfirmation(turn.state, confirmation);
  RevisitAwaited(turn);
}

void HandleGateways(Turn& turn, const GatewaysChanged& changed) {
  NoteGateways(turn.state, changed.gateways);
  RevisitAwaited(turn);
}

// Does nothing if the deployment is gone. `load` may be null.
void ReviewLoad(Turn& turn, const DeploymentId& id, const GatewayLoad* load) {
  const auto app = turn.state.apps.find(id.app);
  if (app == turn.state.apps.end() || !app->second.deployments.contains(id.row)) return;
  Scope scope(turn, app->second, id.row);
  if (load != nullptr) NoteLoad(scope, *load);
  Autoscale(scope);
  TidyApp(turn, app->second);
}

void HandleLoad(Turn& turn, const GatewayLoad& load) {
  ReviewLoad(turn, {load.report.app, RowOf(load.report.deployment)}, &load);
}

void HandleAlarms(Turn& turn) {
  while (const auto id = turn.state.scaling_alarms.TakeDue(turn.now))
    ReviewLoad(turn, *id, nullptr);
  while (const auto app = turn.state.decider_alarms.TakeDue(turn.now)) {
    TendDecider(turn, turn.state.apps.at(*app));
  }
  while (const auto epoch = turn.state.alarms.TakeDue(turn.now)) Revisit(turn, *epoch);
}

}  // namespace

Cluster::Cluster(ClusterId id, Term term, const std::vector<GatewayName>& gateways)
    : state_{.cluster = std::move(id), .term = term} {
  for (const GatewayName& gateway : gateways) state_.routing.gateways.try_emplace(gateway);
}

Step Cluster::Recover(std::vector<Record> records, const protocol::Inventory& inventory, Time now) {
  Turn turn(state_, now);
  core::Recover(turn, std::move(records), inventory);
  const std::string_view broken = BrokenRule(state_);
  Require(broken.empty(), broken);
  return std::move(turn).Finish();
}

Step Cluster::Handle(const Input& input, Time now) {
  Turn turn(state_, now);
  std::visit(Overloaded{
                 [&](const protocol::Target& target) { ApplyTarget(turn, target); },
                 [&](const EngineEvent& event) { HandleEngineEvent(turn, event); },
                 [&](const GatewayConnected& connected) { turn.Sync(connected.gateway); },
                 [&](const GatewayConfirmed& confirmed) { HandleConfirmation(turn, confirmed); },
                 [&](const GatewayLoad& load) { HandleLoad(turn, load); },
                 [&](const GatewaysChanged& changed) { HandleGateways(turn, changed); },
                 [&](const Wake&) { HandleAlarms(turn); },
             },
             input);
  return std::move(turn).Finish();
}

}  // namespace muster::core
