#include "core/failures.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "core/stopping.h"

namespace muster::core {
namespace {

using std::chrono::seconds;

// A gang that served this long was not in a crash loop.
constexpr Duration kStableLife = seconds(10);

constexpr Duration kLongestSilence = seconds(60);

// Absent while the successor waits for room, or is kept from launching.
std::optional<Time> AnswerDue(const Gang& successor) {
  if (!successor.Held()) return std::nullopt;
  const Time due = successor.silent_since + kLongestSilence;
  if (!successor.AllHeard()) return due;
  if (!successor.Launched()) return std::nullopt;
  return due + successor.record.tuning.startup_timeout;
}

Duration Doubling(Duration first, int times, Duration longest) {
  return times <= 0 ? Duration::zero() : std::min(first * (1 << std::min(times - 1, 16)), longest);
}

std::string Describe(const Scope& scope, int index, const Gang& gang, std::string_view what) {
  return fmt::format("Replica {} (rank {}) of deployment '{}': {}",
                     ReplicaIdOf(scope.turn.state.cluster, gang.epoch(), 0), RankOf(index, 0),
                     gang.record.launch.deployment, what);
}

void Halt(Scope& scope, const Failure& cause, std::string_view summary) {
  DeploymentRecord& record = scope.deployment.record;
  const std::string_view outcome = record.last_good
                                       ? "The update is halted, and the last good version serves."
                                       : "No more replicas will be started.";
  const std::string message =
      fmt::format("{} {} Deploy again to retry.\n{}", summary, outcome, cause.message);
  record.halted = {cause.fault, message};
  scope.StoreDeployment();
  scope.Announce(Severity::kError, "halted", message);
  ForgiveFailures(scope);
}

bool OnTrial(const Deployment& deployment, const Gang& gang) {
  const DeploymentRecord& record = deployment.record;
  return !record.deleting && !record.halted && !deployment.Proven() && gang.Runs(record.target);
}

void SpendBudget(Scope& scope, int index) {
  Deployment& deployment = scope.deployment;
  const Troubles troubles = deployment.slots[index].troubles;
  const int strikes = troubles.failed_starts + troubles.crashes;
  const int limit = deployment.record.target.policy.max_constructor_retry_count;
  if (++deployment.failures < limit && strikes < kStrikesASlot) return;
  const int times = std::max(deployment.failures, strikes);
  Halt(scope, *troubles.latest,
       fmt::format("The deployment failed {} in a row.", Count(times, "time")));
}

// Notes why `gang` is finished, if it is. `served` says whether it holds the slot.
bool NoteFailure(Scope& scope, int index, const Gang& gang, bool served) {
  const protocol::Report* report = gang.Breakdown();
  if (report == nullptr && !gang.lost) return false;

  Troubles& troubles = scope.deployment.slots[index].troubles;
  Failure failure{.fault = served ? Fault::kHealth : Fault::kLost};
  if (report == nullptr) {
    failure.message = "It was lost: " + *gang.lost + ".";
  } else if (served || report->was_ready) {
    failure = {Fault::kHealth, report->failure};
  } else {
    failure = {Fault::kStart, report->failure};
  }
  failure.message = Describe(scope, index, gang, failure.message);

  if (served && scope.turn.now - gang.ready_at >= kStableLife) troubles.crashes = 0;
  const bool start = failure.fault == Fault::kStart;
  ++(start ? troubles.failed_starts : troubles.crashes);
  scope.Announce(Severity::kWarning, start ? "start_failed" : "replica_failed", failure.message);
  troubles.latest = std::move(failure);
  if (report != nullptr && OnTrial(scope.deployment, gang)) SpendBudget(scope, index);
  return true;
}

// One refusal is enough: every further try would disturb another replica that works.
void NoteRejection(Scope& scope, int index, Gang& holder) {
  const protocol::Report* report = holder.Rejection();
  // An old refusal must not fail a new try before it has begun.
  if (std::exchange(holder.rejection_noted, report != nullptr)) return;
  if (report == nullptr || holder.Tuned() || !OnTrial(scope.deployment, holder)) return;
  Halt(scope, {Fault::kStart, Describe(scope, index, holder, report->failure)},
       "The new configuration could not be applied.");
}

}  // namespace

void HandleFailures(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  if (slot.successor && scope.turn.now >= AnswerDue(*slot.successor).value_or(Time::max())) {
    slot.successor->lost = "its runner does not answer";
  }
  if (slot.successor && NoteFailure(scope, index, *slot.successor, false)) {
    AbandonSuccessor(scope, index);
  }
  if (slot.serving && NoteFailure(scope, index, *slot.serving, true)) RetireHolder(scope, index);
  if (slot.serving) NoteRejection(scope, index, *slot.serving);
}

void WatchSuccessor(Turn& turn, Gang& successor) {
  if (const auto due = AnswerDue(successor)) return turn.state.alarms.Set(successor.epoch(), *due);
  if (!successor.Held()) return;
  // It may be launched as this turn ends.
  successor.silent_since = turn.now;
  turn.state.alarms.Set(successor.epoch(),
                        turn.now + kLongestSilence + successor.record.tuning.startup_timeout);
}

void NoteReplacedForRefusing(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  const protocol::Report* report = slot.serving ? slot.serving->Rejection() : nullptr;
  if (report == nullptr || slot.troubles.latest) return;
  slot.troubles.latest = {Fault::kHealth, Describe(scope, index, *slot.serving, report->failure)};
  scope.Announce(Severity::kWarning, "reconfigure_failed", slot.troubles.latest->message);
}

void NoteMissedDeadline(Scope& scope, int index) {
  Slot& slot = scope.deployment.slots[index];
  if (index >= scope.deployment.WantedSlots()) return;
  slot.troubles.latest = {
      Fault::kHealth, Describe(scope, index, *slot.serving,
                               "It had to leave its draining node before a successor was ready.")};
  scope.Announce(Severity::kWarning, "drain_deadline", slot.troubles.latest->message);
}

Duration BackoffOf(const Troubles& troubles) {
  return std::max(Doubling(Duration(250), troubles.failed_starts, seconds(30)),
                  Doubling(Duration(100), troubles.crashes - 1, seconds(2)));
}

void ForgiveFailures(Scope& scope) {
  scope.deployment.failures = 0;
  for (int index = 0; Slot& slot : scope.deployment.slots) {
    const Troubles forgiven{.latest = slot.troubles.latest};
    if (std::exchange(slot.troubles, forgiven) != forgiven) scope.StoreSlot(index);
    if (slot.successor) slot.successor->launch_after = scope.turn.now;
    ++index;
  }
  scope.review_all = true;
}

}  // namespace muster::core
