#include "tasks/leases.h"

#include <fmt/core.h>

#include "tasks/bundles.h"
#include "tasks/claims.h"
#include "tasks/drivers.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

using protocol::Ending;

constexpr std::size_t kMaxLeases = 4096;
constexpr std::size_t kMaxNodeNameBytes = 255;

// How long a busy driver can keep a replica, an actor or another driver from a worker's room.
constexpr Duration kReuseFor = std::chrono::seconds(1);

Lease& LeaseOf(State& state, const Holder& holder) {
  return state.drivers.at(holder.driver).leases.at(holder.lease);
}

void ClaimWorker(Turn& turn, const Holder& holder, Lease& lease) {
  if (!lease.needs) return;
  lease.epoch = MakeClaim(turn, {.holder = holder,
                                 .job = turn.state.drivers.at(holder.driver).record.job,
                                 .needs = *lease.needs,
                                 .attempt = {.avoid = lease.avoid}});
}

}  // namespace

void CheckTask(Turn& turn, const Driver& driver, const protocol::CheckTask& question) {
  auto checked = ParseTaskOptions(question.options);
  if (!checked.value) return turn.Refuse(driver.record.id, question.id, Join(checked.errors));
  if (const auto misfit = Misfit(turn.state, checked.value->needs)) {
    return turn.Refuse(driver.record.id, question.id, *misfit);
  }
  turn.Tell(driver.record.id, protocol::Answer{.id = question.id,
                                               .warnings = std::move(checked.warnings),
                                               .terms = checked.value->terms});
}

void AskLease(Turn& turn, Driver& driver, const protocol::AskLease& ask) {
  const Holder holder{.driver = driver.record.id, .lease = ask.lease};
  if (!driver.leases.contains(ask.lease) && driver.leases.size() >= kMaxLeases) {
    return Dismiss(turn, holder.driver, fmt::format("it asked for over {} leases", kMaxLeases));
  }
  Lease& lease = driver.leases[ask.lease];
  auto checked = ParseTaskOptions(ask.options);
  if (checked.value && !lease.needs) {
    lease.needs = std::move(checked.value->needs);
    const bool steers = lease.needs->retry_placement == spec::RetryPlacement::kOtherNode;
    if (steers) lease.avoid = ask.avoid.substr(0, kMaxNodeNameBytes);
  }
  if (lease.ended || lease.epoch != 0) return TellOfLease(turn, holder);
  if (!lease.needs)
    return EndLease(turn, holder, {Ending::kUnschedulable, Join(checked.errors)}, "");
  ClaimWorker(turn, holder, lease);
}

void ReleaseLease(Turn& turn, Driver& driver, const protocol::ReleaseLease& release) {
  const Lease* lease = Find(driver.leases, release.lease);
  if (lease == nullptr) return;
  if (lease->ended) turn.Erase(EndedLeaseRecord{driver.record.id, {.lease = release.lease}});
  if (turn.state.claims.contains(lease->epoch)) DropClaim(turn, lease->epoch);
  Worker* worker = Find(turn.state.workers, lease->epoch);
  driver.leases.erase(release.lease);
  if (worker == nullptr) return;
  if (release.kill) {
    Discard(turn, *worker);
  } else {
    MakeIdle(turn, *worker, !release.retire);
  }
}

void NoteBrokenLease(Turn& turn, const Driver& driver, LeaseId id) {
  const Lease* lease = Find(driver.leases, id);
  Worker* worker = lease != nullptr ? Find(turn.state.workers, lease->epoch) : nullptr;
  if (worker != nullptr) Suspect(turn, *worker);
}

void TellOfLease(Turn& turn, const Holder& holder) {
  State& state = turn.state;
  const Lease& lease = LeaseOf(state, holder);
  if (lease.ended) return turn.Tell(holder.driver, *lease.ended);
  if (const Claim* claim = Find(state.claims, lease.epoch); claim != nullptr && claim->wait) {
    return turn.Tell(holder.driver, protocol::LeaseWaiting{holder.lease, *claim->wait});
  }
  const Worker* worker = Find(state.workers, lease.epoch);
  if (worker == nullptr || worker->record.pid == 0 || worker->record.fate) return;
  const bool once = worker->record.one_task || state.drains.contains(worker->record.seat.node);
  turn.Tell(holder.driver, protocol::LeaseGranted{holder.lease, AddressOf(worker->record),
                                                  once ? Duration::zero() : kReuseFor});
}

void EndLease(Turn& turn, const Holder& holder, const Fate& fate, const NodeName& avoid) {
  const protocol::LeaseEnded ended{holder.lease, fate.ending, fate.reason, avoid};
  LeaseOf(turn.state, holder).ended = ended;
  turn.Store(EndedLeaseRecord{holder.driver, ended});
  turn.Tell(holder.driver, ended);
}

void NoteLeaseLostWorker(Turn& turn, const WorkerRecord& worker, const NodeName& avoid) {
  const Holder& holder = worker.holder.value();
  const Fate& fate = worker.fate.value();
  Lease& lease = LeaseOf(turn.state, holder);
  lease.epoch = 0;
  if (worker.pid != 0) return EndLease(turn, holder, fate, avoid);

  // The driver never heard of it, so no attempt began.
  if (fate.ending == Ending::kWorkerDied && ++lease.failed_starts == kMaxFailedStarts) {
    return EndLease(turn, holder, {Ending::kStartFailed, fate.reason}, "");
  }
  if (!avoid.empty()) lease.avoid = avoid;
  ClaimWorker(turn, holder, lease);
}

}  // namespace muster::tasks
