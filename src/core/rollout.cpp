#include "core/rollout.h"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/text.h"
#include "core/failures.h"
#include "core/slot.h"
#include "core/stopping.h"

namespace muster::core {
namespace {

int BatchSize(const Deployment& deployment) {
  const spec::Deployment* wanted = deployment.Wanted();
  const double share = wanted != nullptr ? wanted->policy.rolling_update_percentage : 1;
  return std::max(1, static_cast<int>(share * deployment.WantedSlots()));
}

using Action = void (*)(Scope&, Slot&);

// Applies `action` to the first `limit` of `slots`.
template <typename Slots>
void ActOn(Scope& scope, const Slots& slots, int limit, Action action) {
  for (const Ranks& ranks : slots) {
    if (limit-- <= 0) return;
    action(scope, scope.deployment.slots.at(ranks));
    scope.pending.insert(ranks);
  }
}

void ActOnLowest(Scope& scope, Mark mark, int limit, Action action) {
  ActOn(scope, scope.deployment.marked[mark], limit, action);
}

void RetireSurplus(Scope& scope, int limit) {
  ActOn(scope, scope.deployment.marked[kSurplus] | std::views::reverse, limit, RetireHolder);
}

// Nothing that the deployment has begun will free or fill any room.
bool AtRest(const Scope& scope) {
  return !scope.deployment.Any(kStarting) && !scope.deployment.Any(kStopping) &&
         scope.turn.state.strays.empty();
}

// Surplus gangs give up their room first, since they are to go anyway. A wanted one is stopped
// ahead of its successor only when nothing else can help, and only if the successor then fits.
void MakeRoom(Scope& scope) {
  const Deployment& deployment = scope.deployment;
  if (!AtRest(scope) || !deployment.Any(kCramped)) return;
  if (deployment.Any(kSurplus)) return RetireSurplus(scope, deployment.CountOf(kCramped));
  if (!deployment.Any(kEvictable)) return;
  const int count = std::min(BatchSize(deployment), deployment.CountOf(kEvictable));
  const int ranks = count * deployment.Wanted()->launch.GangSize();
  scope.Announce(
      Severity::kInfo, "making_room",
      fmt::format("Deployment '{}' has no spare room, so it stops the holders of {} first.",
                  deployment.record.target.launch.deployment, Count(ranks, "rank")));
  ActOnLowest(scope, kEvictable, count, Evict);
}

// A first target is proven by one ready gang, since there is nothing to go back to. A later one
// must have replaced everything, though slots may still wait for room.
bool ProvesItself(const Scope& scope) {
  const Deployment& deployment = scope.deployment;
  if (deployment.record.halted || deployment.record.deleting || deployment.Proven()) return false;
  if (deployment.CountOf(kBehind) == deployment.WantedSlots()) return false;
  if (!deployment.record.last_good || !deployment.Any(kBehind)) return true;
  return !deployment.Any(kOutdated) && AtRest(scope);
}

// Whether the two differ at most in what decides their counts.
bool OnlyScales(spec::Deployment before, const spec::Deployment& after) {
  before.policy.num_replicas = after.policy.num_replicas;
  before.policy.autoscaling = after.policy.autoscaling;
  return before == after;
}

void BeginUpdate(DeploymentRecord& record) {
  record.change = Change::kUpdate;
  record.by_autoscaler = false;
  record.completed = false;
}

// Whether all that the target lacks is room for more replicas than it must have.
bool OnlyExtrasWait(const Deployment& deployment) {
  const DeploymentRecord& record = deployment.record;
  if (!record.target.policy.autoscaling || deployment.Any(kOutdated) || deployment.Any(kStarting)) {
    return false;
  }
  const int gangs = deployment.WantedSlots() - deployment.CountOf(kVacant);
  return gangs > 0 &&
         gangs * record.target.launch.GangSize() >= FewestReplicasOf(record.target, record.sizing);
}

// The count has been `before`. A release that is under way stays one, whoever resizes it.
void BeginScaling(DeploymentRecord& record, int before, Resizer resizer) {
  const int after = ReplicasOf(record.target, record.sizing);
  if (after == before || (record.change == Change::kUpdate && !record.completed)) return;
  record.change = after > before ? Change::kUpscale : Change::kDownscale;
  record.by_autoscaler =
      resizer == Resizer::kAutoscaler && (record.completed || record.by_autoscaler);
  record.completed = false;
}

}  // namespace

void SetTarget(Scope& scope, const spec::Deployment& target) {
  DeploymentRecord& record = scope.deployment.record;
  const int before = ReplicasOf(record.target, record.sizing);
  if (record.halted || scope.deployment.Proven()) record.last_good_sizing = record.sizing;
  if (record.halted || !OnlyScales(record.target, target)) BeginUpdate(record);
  if (record.target != target) {
    const bool reverted = record.halted && record.last_good;
    record.sizing =
        CarriedOver(record.sizing, reverted ? *record.last_good : record.target, target);
  }
  if (record.target.launch != target.launch) scope.deployment.incidents.clear();
  record.target = target;
  BeginScaling(record, before, Resizer::kConfig);
  record.halted.reset();
  if (scope.deployment.Proven()) record.last_good = target;
  scope.StoreDeployment();
  ForgiveFailures(scope);
}

void Resize(Scope& scope, const Sizing& sizing, Resizer resizer) {
  DeploymentRecord& record = scope.deployment.record;
  if (record.sizing == sizing) return;
  const int before = ReplicasOf(record.target, std::exchange(record.sizing, sizing));
  BeginScaling(record, before, resizer);
  scope.StoreDeployment();
  scope.review_all = true;
}

void SetSuspended(Scope& scope, bool suspended) {
  if (std::exchange(scope.deployment.suspended, suspended) == suspended) return;
  BeginUpdate(scope.deployment.record);
  scope.StoreDeployment();
}

void AdvanceRollout(Scope& scope) {
  Deployment& deployment = scope.deployment;
  if (ProvesItself(scope)) {
    deployment.record.last_good = deployment.record.target;

    scope.turn.StoreAfterSlots(scope.app);
    scope.review_all = true;
    return;
  }
  const int batch = BatchSize(deployment);
  if (!deployment.pacing.awaits_callees) {
    ActOnLowest(scope, kToReplace, batch - deployment.CountOf(kReplacing), StartSuccessor);
  }
  ActOnLowest(scope, kToRetune, batch - deployment.CountOf(kRetuning), Retune);
  if (!deployment.Any(kBehind)) RetireSurplus(scope, deployment.CountOf(kSurplus));
  if (scope.pending.empty()) MakeRoom(scope);
}

void NoteCompletion(Scope& scope) {
  const Deployment& deployment = scope.deployment;
  DeploymentRecord& record = scope.deployment.record;
  if (record.completed || record.halted || deployment.Wanted() == nullptr) return;
  for (const Mark mark : {kSurplus, kStopping, kUnacked}) {
    if (deployment.Any(mark)) return;
  }
  if (deployment.Any(kBehind)) {
    if (record.by_autoscaler || !OnlyExtrasWait(deployment)) return;
    record.change = Change::kUpscale;
    record.by_autoscaler = true;
    return scope.turn.StoreAfterSlots(scope.app);
  }
  record.completed = true;
  scope.turn.StoreAfterSlots(scope.app);
  scope.Announce(Severity::kInfo, "completed",
                 fmt::format("Deployment '{}' runs {}.", record.target.launch.deployment,
                             Count(deployment.WantedReplicas(), "replica")));
}

}  // namespace muster::core
