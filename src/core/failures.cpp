#include "core/failures.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/failure_text.h"
#include "core/identity.h"
#include "core/marks.h"
#include "core/stopping.h"
#include "protocol/wording.h"
#include "spec/environment.h"

namespace muster::core {
namespace {

using std::chrono::seconds;

// A gang that served this long was not in a crash loop.
constexpr Duration kStableLife = seconds(10);

constexpr Duration kLongestSilence = seconds(60);

constexpr std::size_t kMaxIncidents = 32;

Duration TimeToStart(const Gang& gang) {
  return spec::TimeForSetup(gang.record.launch.code.setup) + gang.record.tuning.startup_timeout;
}

// Absent while the successor waits for room, or is kept from launching.
std::optional<Time> AnswerDue(const Gang& successor) {
  if (!successor.Held()) return std::nullopt;
  const Time due = successor.silent_since + kLongestSilence;
  if (!successor.AllHeard()) return due;
  if (!successor.Launched()) return std::nullopt;
  return due + TimeToStart(successor);
}

Duration Doubling(Duration first, int times, Duration longest) {
  return times <= 0 ? Duration::zero() : std::min(first * (1 << std::min(times - 1, 16)), longest);
}

Failure Describe(const Scope& scope, const Slot& slot, const Gang& gang, int member, Fault fault,
                 std::string_view what) {
  const ClusterId& cluster = scope.turn.state.cluster;
  const spec::Launch& launch = gang.record.launch;
  Failure failure{.fault = fault,
                  .gist = std::string(what),
                  .replica = ReplicaIdOf(cluster, gang.epoch(), member),
                  .rank = slot.ranks.first + member,
                  .time = scope.turn.now};
  failure.message = fmt::format(
      "Replica {} (rank {}{}) of deployment '{}': {}", failure.replica, failure.rank,
      launch.gang ? ", in gang " + GangIdOf(cluster, gang.epoch()) : "", launch.deployment, what);
  return failure;
}

Failure DescribeReport(const Scope& scope, const Slot& slot, const Gang& gang, int member,
                       Fault fault) {
  const protocol::Report& report = *gang.members[member].report;
  Failure failure = Describe(scope, slot, gang, member, fault, report.failure);
  failure.gist = GistOf(report);
  failure.mishap = report.mishap;
  return failure;
}

void Halt(Scope& scope, const Failure& cause, std::string_view summary) {
  DeploymentRecord& record = scope.deployment.record;
  const std::string_view outcome = record.last_good
                                       ? "The update is halted, and the last good version serves."
                                       : "No more replicas will be started.";
  const std::string message =
      fmt::format("{} {}{}{}", summary, outcome, kHowToRetry, cause.message);
  record.halted = cause;
  record.halted->message = message;
  record.sizing = Restored(record.sizing, record.last_good_sizing);
  scope.StoreDeployment();
  scope.Announce(Severity::kError, "halted", message);
  ForgiveFailures(scope);
}

bool OnTrial(const Deployment& deployment, const Gang& gang) {
  const DeploymentRecord& record = deployment.record;
  return !record.deleting && !record.halted && !deployment.Proven() && gang.Runs(record.target);
}

void SpendBudget(Scope& scope, Slot& slot) {
  Deployment& deployment = scope.deployment;
  const Troubles troubles = slot.troubles;
  const int strikes = troubles.failed_starts + troubles.crashes;
  const int limit = deployment.record.target.policy.max_constructor_retry_count;
  if (++deployment.failures < limit && strikes < kStrikesASlot) return;
  const int times = std::max(deployment.failures, strikes);
  Halt(scope, *troubles.latest,
       times == 1 ? "The deployment failed, and max_constructor_retry_count is 1."
                  : fmt::format("The deployment failed {} times in a row.", times));
}

// Kubernetes may kill the runner along with a process that runs out of memory. That loss is the
// version's own failure, or one that can never start would be retried for ever.
bool FailedByItself(const Gang& gang) { return gang.Casualty() || gang.lost->out_of_memory; }

Failure DescribeLoss(const Scope& scope, const Slot& slot, const Gang& gang, Fault fault) {
  const std::string gist = fmt::format("It was lost: {}.", SummaryOf(gang.lost->reason));
  const std::string output = DetailOf(gang.lost->reason);
  Failure failure = Describe(scope, slot, gang, gang.lost->member, fault, gist);
  if (!output.empty()) failure.message += " Its last output:\n" + output;
  if (gang.lost->out_of_memory) failure.mishap = protocol::Mishap::kOutOfMemory;
  return failure;
}

// `served` says whether the gang holds the slot. Requires: it has a casualty, or is lost.
Failure FailureOf(const Scope& scope, const Slot& slot, const Gang& gang, bool served) {
  const std::optional<int> casualty = gang.Casualty();
  const int number = casualty ? *casualty : gang.lost->member;
  const Member* member = gang.Held() ? &gang.members[number] : nullptr;
  const bool was_ready = member != nullptr && member->report && member->report->was_ready;
  Fault fault = Fault::kLost;
  if (served || FailedByItself(gang)) fault = served || was_ready ? Fault::kHealth : Fault::kStart;
  Failure failure = casualty ? DescribeReport(scope, slot, gang, number, fault)
                             : DescribeLoss(scope, slot, gang, fault);
  if (member != nullptr) failure.node = member->seat.node;
  return failure;
}

void Remember(Deployment& deployment, const Slot& slot) {
  if (deployment.incidents.size() == kMaxIncidents) deployment.incidents.pop_front();
  deployment.incidents.push_back({slot.ranks, *slot.troubles.latest});
}

// Notes why `gang` is finished, if it is. Only its first casualty counts: the rest follow from it.
bool NoteFailure(Scope& scope, Slot& slot, const Gang& gang, bool served) {
  if (!gang.Casualty() && !gang.lost) return false;
  Failure failure = FailureOf(scope, slot, gang, served);
  Troubles& troubles = slot.troubles;
  if (served && scope.turn.now - gang.ready_at >= kStableLife) troubles.crashes = 0;
  const bool start = failure.fault == Fault::kStart;
  ++(start ? troubles.failed_starts : troubles.crashes);
  troubles.latest = std::move(failure);
  scope.AnnounceFailure(start ? "start_failed" : "replica_failed", slot);
  if (served) Remember(scope.deployment, slot);
  if (FailedByItself(gang) && OnTrial(scope.deployment, gang)) SpendBudget(scope, slot);
  return true;
}

// One refusal is enough: every further try would disturb another replica that works.
void NoteRejection(Scope& scope, Slot& slot) {
  Gang& holder = *slot.serving;
  const std::optional<int> refuser = holder.Refuser();
  // An old refusal must not fail a new try before it has begun.
  if (std::exchange(holder.rejection_noted, refuser.has_value())) return;
  if (!refuser || holder.Tuned() || !OnTrial(scope.deployment, holder)) return;
  Halt(scope, DescribeReport(scope, slot, holder, *refuser, Fault::kStart),
       "The new configuration could not be applied.");
}

bool NeedOtherRoom(const spec::Launch& a, const spec::Launch& b) {
  return a.resources != b.resources || a.placement != b.placement || a.gang != b.gang;
}

// Whether the last good version would fill a rank of the slot that is empty now.
bool LeavesAGap(const Deployment& deployment, const Slot& slot) {
  const DeploymentRecord& record = deployment.record;
  return !Covered(deployment, slot, ReplicasOf(*record.last_good, record.sizing));
}

bool FitsNowhere(const Slot& slot) {
  return slot.successor && slot.successor->waiting &&
         slot.successor->waiting->relief == protocol::Relief::kNewNodes;
}

// The others were spared while the first gang had a prospect, so its news counts for them too.
bool CostsARank(const Deployment& deployment, const Slot& slot) {
  if (LeavesAGap(deployment, slot)) return true;
  return slot.ranks.first == 0 &&
         std::ranges::any_of(deployment.marked[kVacant], [&](const Ranks& ranks) {
           const Slot& other = deployment.slots.at(ranks);
           return deployment.Wants(other) && FitsNowhere(other) && LeavesAGap(deployment, other);
         });
}

// Whether the wanted version's first gang has room, or the prospect of it.
bool FitsInPart(const Deployment& deployment) {
  const Slot& first = *deployment.WantedSlotOf(0);
  if (!first.successor) return first.serving && first.serving->Runs(*deployment.Wanted());
  const auto& waiting = first.successor->waiting;
  return first.successor->Held() || (waiting && waiting->relief != protocol::Relief::kNewNodes);
}

// A version that fits on no node may wait for one, but not at the cost of the version that works.
void NoteHopelessWait(Scope& scope, const Slot& slot) {
  const Deployment& deployment = scope.deployment;
  const Gang& successor = *slot.successor;
  if (!FitsNowhere(slot)) return;
  if (!deployment.record.last_good || !deployment.Wants(slot) || !OnTrial(deployment, successor))
    return;
  if (!NeedOtherRoom(successor.record.launch, deployment.record.last_good->launch)) return;
  if (FitsInPart(deployment) || !CostsARank(deployment, slot)) return;
  const protocol::ReservationWaiting& waiting = *successor.waiting;
  Halt(scope,
       {.fault = Fault::kRoom,
        .message = "It " + protocol::WithCure(waiting.reason, waiting.cure),
        .gist = "It " + waiting.reason},
       "A rank is empty, and the new version does not fit on these nodes.");
}

// Gives up the members that are not ready, which frees the gang without waiting for their word.
void GiveUpSilentMembers(Gang& successor) {
  const bool launched = successor.AllHeard();
  for (int number = 0; const Member& member : successor.members) {
    if (launched ? !member.In(protocol::Phase::kReady) : !member.report) {
      successor.Lose({"its runner does not answer", number});
    }
    ++number;
  }
}

}  // namespace

std::string GistOf(const protocol::Report& report) {
  return report.gist.empty() ? "The process ended." : report.gist;
}

bool HasSpentItsBudget(const Deployment& deployment, const Slot& slot) {
  const Troubles& troubles = slot.troubles;
  if (troubles.latest->fault != Fault::kStart) return troubles.crashes >= kStrikesASlot;
  return troubles.failed_starts >=
         std::min(kStrikesASlot, deployment.record.target.policy.max_constructor_retry_count);
}

void HandleFailures(Scope& scope, Slot& slot) {
  if (slot.successor && scope.turn.now >= AnswerDue(*slot.successor).value_or(Time::max())) {
    GiveUpSilentMembers(*slot.successor);
  }
  if (slot.successor && NoteFailure(scope, slot, *slot.successor, false)) {
    AbandonSuccessor(scope, slot);
  }
  if (slot.serving && NoteFailure(scope, slot, *slot.serving, true)) RetireHolder(scope, slot);
  if (slot.serving) NoteRejection(scope, slot);
  if (slot.successor) NoteHopelessWait(scope, slot);
}

void WatchSuccessor(Turn& turn, Gang& successor) {
  if (const auto due = AnswerDue(successor)) return turn.state.alarms.Set(successor.epoch(), *due);
  if (!successor.Held()) return;
  // It may be launched as this turn ends.
  successor.silent_since = turn.now;
  turn.state.alarms.Set(successor.epoch(), turn.now + kLongestSilence + TimeToStart(successor));
}

void NoteReplacedForRefusing(Scope& scope, Slot& slot) {
  const std::optional<int> refuser = slot.serving ? slot.serving->Refuser() : std::nullopt;
  if (!refuser || slot.troubles.latest) return;
  slot.troubles.latest = DescribeReport(scope, slot, *slot.serving, *refuser, Fault::kHealth);
  scope.AnnounceFailure("reconfigure_failed", slot);
}

void NoteEarlyLeave(Scope& scope, Slot& slot, std::string kind, std::string_view why) {
  if (!scope.deployment.Wants(slot)) return;
  const std::string what =
      fmt::format("It left its draining node before a successor was ready, {}.", why);
  slot.troubles.latest = Describe(scope, slot, *slot.serving, 0, Fault::kDrain, what);
  scope.AnnounceFailure(std::move(kind), slot);
}

void HaltForCallee(Scope& scope, const Deployment& callee) {
  Failure cause = *callee.record.halted;
  cause.of_callee = true;
  Halt(scope, cause,
       fmt::format("It calls deployment '{}', which failed to deploy.",
                   callee.record.target.launch.deployment));
}

Duration BackoffOf(const Troubles& troubles) {
  return std::max(Doubling(Duration(250), troubles.failed_starts, seconds(30)),
                  Doubling(Duration(100), troubles.crashes - 1, seconds(2)));
}

void ForgiveFailures(Scope& scope) {
  scope.deployment.failures = 0;
  for (auto& [ranks, slot] : scope.deployment.slots) {
    const Troubles forgiven{.latest = slot.troubles.latest};
    if (std::exchange(slot.troubles, forgiven) != forgiven) scope.StoreSlot(slot);
    if (slot.successor) slot.successor->launch_after = scope.turn.now;
  }
  scope.review_all = true;
}

}  // namespace muster::core
