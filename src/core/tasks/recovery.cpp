#include "tasks/recovery.h"

#include <fmt/core.h>

#include "base/error.h"
#include "tasks/actors.h"
#include "tasks/drivers.h"
#include "tasks/groups.h"
#include "tasks/record_checks.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

// Only for a driver whose process lives on: the shell reports a dead one at once.
constexpr Duration kTimeToComeBack = std::chrono::seconds(60);

template <typename Kind, typename Load>
void ForEach(std::vector<Record>& records, Load load) {
  for (Record& record : records) {
    if (auto* kind = std::get_if<Kind>(&record)) load(std::move(*kind));
  }
}

// A job is stored before all that names it, and erased after.
void ExpectJob(const State& state, const DriverId& job) {
  if (!state.jobs.contains(job)) throw Error(fmt::format("the record of job {} is missing", job));
}

void LoadWorker(Turn& turn, WorkerRecord record) {
  State& state = turn.state;
  ExpectJob(state, record.job);
  const Epoch epoch = record.epoch;
  state.jobs.at(record.job).workers.insert(epoch);
  state.workers[epoch] = {.record = std::move(record), .idle_since = turn.now};
  turn.workers.insert(epoch);
}

void LoadEndedLease(Turn& turn, const EndedLeaseRecord& record) {
  Driver* driver = Find(turn.state.drivers, record.driver);
  if (driver == nullptr) return turn.Erase(record);
  driver->leases[record.ended.lease].ended = record.ended;
}

void Load(Turn& turn, std::vector<Record> records) {
  State& state = turn.state;
  ForEach<JobRecord>(records, [&](JobRecord job) {
    const DriverId id = *turn.jobs.insert(job.id).first;
    state.jobs[id] = {.record = std::move(job)};
  });
  ForEach<WorkerRecord>(records, [&](WorkerRecord worker) { LoadWorker(turn, std::move(worker)); });
  ForEach<DriverRecord>(records, [&](DriverRecord driver) {
    ExpectJob(state, driver.job);
    AddDriver(state, std::move(driver));
  });
  ForEach<EndedLeaseRecord>(records, [&](const auto& lease) { LoadEndedLease(turn, lease); });
  ForEach<ActorRecord>(records, [&](ActorRecord actor) {
    if (!actor.died_at) ExpectJob(state, actor.job);
    AddActor(turn, std::move(actor));
  });
  ForEach<GroupRecord>(records, [&](GroupRecord group) { AddGroup(turn, std::move(group)); });
}

// False if its holder has moved on.
bool Link(State& state, const Holder& holder, Epoch epoch) {
  if (holder.is_actor()) {
    Actor* actor = Find(state.actors, holder.actor);
    const bool current = actor != nullptr && !actor->record.died_at &&
                         actor->record.incarnation == holder.incarnation;
    if (current) actor->epoch = epoch;
    return current;
  }
  Driver* driver = Find(state.drivers, holder.driver);
  if (driver == nullptr || driver->leases.contains(holder.lease)) return false;
  driver->leases[holder.lease].epoch = epoch;
  return true;
}

// Returns the workers that have lost their holders.
std::vector<Epoch> LinkWorkers(State& state) {
  std::vector<Epoch> orphans;
  for (auto& [epoch, worker] : state.workers) {
    WorkerRecord& record = worker.record;
    if (record.berth) state.groups.at(record.berth->group).members.insert(epoch);
    if (record.holder && !Link(state, *record.holder, epoch)) {
      record.holder.reset();
      orphans.push_back(epoch);
    }
  }
  return orphans;
}

// Repeats the commands that the last controller may not have run.
void Resume(Turn& turn, Worker& worker) {
  const WorkerRecord& record = worker.record;
  if (record.fate) {
    worker.kill_at = turn.now;
    Dismiss(turn, DriverId(worker.driver), "its worker is being stopped");
  } else if (!record.holder) {
    turn.state.idle_workers.emplace(worker.idle_since, record.epoch);
    turn.Run(Park{record.epoch, record.pool});
  } else if (!record.resources.contains(kCpu)) {
    turn.Run(LendCpu{record.epoch, true});
  } else {
    // It goes on lending, if it was, until it has said how it is.
    worker.lending.reset();
  }
}

// Closes the difference between the records and the engine.
void Compare(Turn& turn, const protocol::Inventory& inventory) {
  State& state = turn.state;
  std::set<Epoch> existing;
  for (const auto& held : inventory.held) existing.insert(held.epoch);
  for (const auto& lost : inventory.lost) {
    existing.insert(lost.epoch);
    if (Worker* worker = Find(state.workers, lost.epoch)) NoteLoss(turn, *worker, lost);
  }
  for (const Epoch epoch : existing) {
    if (!state.workers.contains(epoch) && !state.group_epochs.contains(epoch)) {
      turn.Run(Release{epoch});
    }
  }
  for (const auto& lost : inventory.lost) {
    if (const GroupId* id = Find(state.group_epochs, lost.epoch)) {
      NoteGroupLoss(turn, state.groups.at(*id), lost);
    }
  }
  for (auto& [id, group] : state.groups) {
    for (const auto& spot : group.record.spots) {
      if (spot && !existing.contains(spot->epoch)) {
        NoteGroupLoss(turn, group, {.epoch = spot->epoch, .member = spot->index});
      }
    }
  }
  for (auto next = state.workers.begin(); next != state.workers.end();) {
    auto& [epoch, worker] = *next++;
    if (!existing.contains(epoch)) NoteGone(turn, worker);
  }
}

}  // namespace

void Recover(Turn& turn, std::vector<Record> records, const protocol::Inventory& inventory) {
  State& state = turn.state;
  for (const protocol::Drain& drain : inventory.drains) state.drains[drain.node] = drain.deadline;
  CheckRecords(records);
  Load(turn, std::move(records));
  for (const Epoch epoch : LinkWorkers(state)) Discard(turn, state.workers.at(epoch));
  for (auto& [epoch, worker] : state.workers) Resume(turn, worker);
  Compare(turn, inventory);
  if (!state.drivers.empty()) state.roll_call = turn.now + kTimeToComeBack;
}

}  // namespace muster::tasks
