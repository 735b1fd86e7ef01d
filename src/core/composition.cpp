#include "core/composition.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/call_graph.h"
#include "core/failures.h"
#include "core/reconcile.h"
#include "core/rollout.h"

namespace muster::core {
namespace {

// How long a new caller may spend starting, perhaps on a call to a deployment that has no room,
// before the deployments that only old callers need give up theirs.
constexpr Duration kCallerPatience = std::chrono::seconds(30);

bool Calls(const App& app, const spec::Deployment& version, const Row& row) {
  return std::ranges::count(CalleesOf(app, version.launch), row) != 0;
}

bool Starved(const Deployment& deployment) {
  return deployment.Any(kCramped) && deployment.CountOf(kVacant) == deployment.WantedSlots();
}

// When the application counts as deadlocked, if it may be: an old caller keeps a dropped callee,
// whose room a new callee needs, for which the caller's successor waits in its constructor.
std::optional<Time> DeadlockedAt(const App& app) {
  std::optional<Time> earliest;
  for (const auto& [row, caller] : app.deployments) {
    const auto starved = [&](const Row& callee) { return Starved(app.deployments.at(callee)); };
    if (std::ranges::none_of(CalleesOf(app, caller.record.target.launch), starved)) continue;
    for (const Ranks& ranks : caller.marked[kStarting]) {
      const Time started = caller.slots.at(ranks).successor->record.created_at;
      earliest = Earlier(earliest, started + kCallerPatience);
    }
  }
  return earliest;
}

bool MustGiveUpRoom(Scope& scope) {
  const std::optional<Time> due = DeadlockedAt(scope.app);
  if (!due || scope.turn.now < *due) {
    if (due) scope.turn.state.scaling_alarms.Set(scope.id(), *due);
    return false;
  }
  scope.Announce(Severity::kWarning, "making_room",
                 fmt::format("Deployment '{}' stops ahead of its old callers, since the new "
                             "release cannot start without its room.",
                             scope.deployment.record.target.launch.deployment));
  return true;
}

std::set<Row> LeavingRows(const State& state, const App& app) {
  std::set<Row> rows;
  for (const auto& [row, deployment] : app.deployments) {
    if (state.suspended || deployment.record.dropped) rows.insert(row);
  }
  return rows;
}

// A dropped deployment is deleted once no caller is left, and comes back if a halt brings back a
// version that calls it. Returns whether it changed.
bool FollowCallers(Scope& scope) {
  DeploymentRecord& record = scope.deployment.record;
  const bool suspends = scope.turn.state.suspended && !scope.deployment.suspended;
  if (!record.dropped && !suspends) return false;
  const auto needed_by = [&](CallGraph::Callers callers) {
    return CallGraph(scope.app, callers)
        .IsNeeded(scope.row, LeavingRows(scope.turn.state, scope.app));
  };
  const bool wanted = needed_by(CallGraph::Callers::kWanted);
  if (record.dropped && record.deleting == wanted) {
    if (wanted || !needed_by(CallGraph::Callers::kPresent) || MustGiveUpRoom(scope)) {
      record.deleting = !wanted;
      record.completed = false;
      scope.StoreDeployment();
      return true;
    }
  }
  if (!suspends || needed_by(CallGraph::Callers::kPresent)) return false;
  SetSuspended(scope, true);
  return true;
}

// A new version must not replace one that works while what it calls is broken.
bool FollowHaltedCallee(Scope& scope) {
  const DeploymentRecord& record = scope.deployment.record;
  if (record.dropped || record.halted || !record.last_good || scope.deployment.Proven()) {
    return false;
  }
  for (const Row& row : CalleesOf(scope.app, record.target.launch)) {
    const Deployment& callee = scope.app.deployments.at(row);
    if (!callee.record.halted) continue;
    HaltForCallee(scope, callee);
    return true;
  }
  return false;
}

// One that waits for room is not waited for, since its callers' update may be what frees some.
bool IsComing(const Deployment& callee) {
  if (callee.Proven() || callee.record.halted) return false;
  return callee.Any(kStarting) || (callee.pacing.awaits_callees && callee.Any(kToReplace));
}

bool HasOldGangs(const Deployment& caller) {
  return caller.Any(kOutdated) || caller.Any(kSurplus) || caller.Any(kStopping);
}

Pacing PacingOf(const Scope& scope) {
  const App& app = scope.app;
  Pacing pacing;
  for (const Row& row : CalleesOf(app, scope.deployment.record.target.launch)) {
    pacing.awaits_callees = pacing.awaits_callees || IsComing(app.deployments.at(row));
  }
  const auto cramped = [](const auto& entry) { return entry.second.Any(kCramped); };
  const auto old_caller = [&](const auto& entry) {
    const DeploymentRecord& record = entry.second.record;
    return HasOldGangs(entry.second) &&
           (Calls(app, record.target, scope.row) ||
            (record.last_good && Calls(app, *record.last_good, scope.row)));
  };
  pacing.outlasts_callers = scope.deployment.Any(kStopping) &&
                            std::ranges::any_of(app.deployments, old_caller) &&
                            std::ranges::none_of(app.deployments, cramped);
  return pacing;
}

// Returns whether anything changed.
bool FollowOthers(Scope& scope) {
  Deployment& deployment = scope.deployment;
  scope.review_all = FollowCallers(scope) || FollowHaltedCallee(scope);
  const Pacing before = std::exchange(deployment.pacing, PacingOf(scope));
  if (!scope.review_all && before == deployment.pacing) return false;
  scope.pending = deployment.marked[kStopping];
  Reconcile(scope);
  return true;
}

void UntilSettled(Turn& turn, App& app, bool (*follow)(Scope&)) {
  bool changed = true;
  while (std::exchange(changed, false)) {
    for (const auto& [row, deployment] : app.deployments) {
      Scope scope(turn, app, row);
      changed = follow(scope) || changed;
    }
  }
}

// Whether a halt could bring back a version that calls it.
bool MayBeCalledAgain(const App& app, const Row& row) {
  std::set<Row> reached;
  std::vector<Row> next;
  for (const auto& [other, deployment] : app.deployments) {
    if (!deployment.record.dropped) next.push_back(other);
  }
  while (!next.empty()) {
    const DeploymentRecord& record = app.deployments.at(next.back()).record;
    next.pop_back();
    for (Row& callee :
         CalleesOf(app, (record.last_good ? *record.last_good : record.target).launch)) {
      if (reached.insert(callee).second) next.push_back(std::move(callee));
    }
  }
  return reached.contains(row);
}

void EraseGone(Turn& turn, App& app) {
  const auto gone = [&](const auto& entry) {
    const auto& [row, deployment] = entry;
    return deployment.record.deleting && deployment.slots.empty() && !MayBeCalledAgain(app, row);
  };
  if (std::erase_if(app.deployments, gone) != 0) turn.Store(app);
}

}  // namespace

void BeginCompositionReview(Turn& turn, App& app) {
  for (auto& [row, deployment] : app.deployments) {
    Scope scope(turn, app, row);
    if (!turn.state.suspended) SetSuspended(scope, false);
    deployment.pacing.awaits_callees = !deployment.record.target.launch.callees.empty();
  }
  UntilSettled(turn, app, FollowCallers);
}

void AdvanceComposition(Turn& turn, App& app) {
  UntilSettled(turn, app, FollowOthers);
  EraseGone(turn, app);
}

}  // namespace muster::core
