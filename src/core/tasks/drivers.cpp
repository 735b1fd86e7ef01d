#include "tasks/drivers.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "tasks/actors.h"
#include "tasks/groups.h"
#include "tasks/leases.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

constexpr std::size_t kMaxJobs = 10'000;
constexpr std::size_t kMaxSpaceBytes = 255;

std::string Stopping(const State& state) {
  return fmt::format("cluster {} is being stopped or suspended", state.cluster);
}

// Why a driver that is not known cannot join, if it cannot.
std::optional<std::string> Obstacle(const State& state, const protocol::Hello& hello) {
  if (!IsId(hello.driver)) return "a driver's id must be 1 to 64 letters and digits";
  if (hello.resumed || state.jobs.contains(hello.driver)) {
    return fmt::format("cluster {} has given this driver up, and freed all that it held",
                       state.cluster);
  }
  if (hello.worker != 0) {
    const Worker* worker = Find(state.workers, hello.worker);
    if (worker == nullptr || worker->record.fate) return "its worker is being stopped";
    return std::nullopt;
  }
  if (state.suspended && !hello.replica) return Stopping(state);
  if (hello.job.python.empty()) return "the job names no Python interpreter";
  if (hello.job.space.size() > kMaxSpaceBytes) return "the namespace is longer than 255 bytes";
  if (state.jobs.size() >= kMaxJobs) return fmt::format("a cluster may have {} jobs", kMaxJobs);
  return std::nullopt;
}

Driver& Enrol(Turn& turn, const DriverJoined& joined) {
  State& state = turn.state;
  const protocol::Hello& hello = joined.hello;
  DriverRecord record{.id = hello.driver, .job = hello.driver, .process = joined.process};
  if (Worker* worker = Find(state.workers, hello.worker)) {
    Dismiss(turn, DriverId(worker->driver), "its worker has joined again");
    record.job = worker->record.job;
    record.worker = hello.worker;
    worker->said.emplace();
    // It has shown that it listens, and may run a constructor before its runner says so.
    NoteListening(turn, *worker, joined.process ? joined.process->pid : kUnknownPid);
  } else {
    JobRecord job{hello.driver, hello.job};
    if (job.spec.space.empty()) job.spec.space = job.id;
    turn.Store(job);
    state.jobs[hello.driver] = {.record = std::move(job)};
    record.replica = hello.replica;
  }
  turn.Store(record);
  return AddDriver(state, std::move(record));
}

std::string PayloadFor(const State& state, const Driver& driver) {
  const Worker* worker = Find(state.workers, driver.record.worker);
  if (worker == nullptr || !worker->record.holder || worker->record.constructed) return "";
  const Actor* actor = Find(state.actors, worker->record.holder->actor);
  return actor != nullptr ? actor->record.payload : "";
}

// False if there is no such driver.
bool Remove(Turn& turn, const DriverId& id) {
  State& state = turn.state;
  Driver* driver = Find(state.drivers, id);
  if (driver == nullptr) return false;
  turn.Erase(driver->record);  // First, since recovery can tell all the rest from that.
  if (Worker* worker = Find(state.workers, driver->record.worker)) {
    worker->driver.clear();
    NoteState(turn, *worker, {});
  }
  while (!driver->leases.empty()) {
    ReleaseLease(turn, *driver, {.lease = driver->leases.begin()->first, .kill = true});
  }
  turn.actors.insert(driver->actors.begin(), driver->actors.end());
  turn.groups.insert(driver->groups.begin(), driver->groups.end());
  for (auto& [name, actor] : state.actors) actor.watchers.erase(id);
  for (auto& [name, group] : state.groups) group.watchers.erase(id);
  state.jobs.at(driver->record.job).drivers.erase(id);
  turn.jobs.insert(driver->record.job);
  state.drivers.erase(id);

  // What its finished tasks still own goes too, even if a detached actor keeps the job alive.
  if (const Job* job = Find(state.jobs, id)) {
    for (const Epoch epoch : job->workers) {
      if (Worker& worker = state.workers.at(epoch); !worker.record.holder) Discard(turn, worker);
    }
  }
  return true;
}

}  // namespace

void Admit(Turn& turn, const DriverJoined& joined) {
  State& state = turn.state;
  const protocol::Hello& hello = joined.hello;
  Driver* driver = Find(state.drivers, hello.driver);
  if (driver == nullptr) {
    if (const auto obstacle = Obstacle(state, hello)) {
      return turn.Tell(hello.driver, protocol::Dismissed{*obstacle});
    }
    driver = &Enrol(turn, joined);
  }
  driver->connected = true;
  const JobRecord& job = state.jobs.at(driver->record.job).record;
  turn.Tell(hello.driver,
            protocol::Welcome{state.cluster, job.id, job.spec.space, PayloadFor(state, *driver)});

  // A release that was lost may have been meant to retire the worker.
  const std::set<LeaseId> kept(hello.leases.begin(), hello.leases.end());
  std::vector<LeaseId> released;
  for (const auto& [id, lease] : driver->leases) {
    if (!kept.contains(id)) released.push_back(id);
  }
  for (const LeaseId id : released) ReleaseLease(turn, *driver, {.lease = id, .retire = true});
}

void Dismiss(Turn& turn, const DriverId& id, const std::string& reason) {
  if (Remove(turn, id)) turn.Tell(id, protocol::Dismissed{reason});
}

void Leave(Turn& turn, const DriverId& id) {
  Job* job = Find(turn.state.jobs, id);
  if (job == nullptr) return Dismiss(turn, id, "it has left");
  job->farewell_owed = Remove(turn, id);
}

void NoteDriverGone(Turn& turn, const DriverId& id, const std::string& reason) {
  const Driver* driver = Find(turn.state.drivers, id);
  Worker* worker = driver != nullptr ? Find(turn.state.workers, driver->record.worker) : nullptr;
  if (worker != nullptr) Suspect(turn, *worker);
  Dismiss(turn, id, reason);
}

Driver& AddDriver(State& state, DriverRecord record) {
  const DriverId id = record.id;
  state.jobs.at(record.job).drivers.insert(id);
  if (Worker* worker = Find(state.workers, record.worker)) worker->driver = id;
  return state.drivers[id] = {.record = std::move(record)};
}

void ReviewJob(Turn& turn, Job& job) {
  State& state = turn.state;
  const DriverId id = job.record.id;
  if (state.drivers.contains(id)) return;
  bool stopping = false;
  for (const Epoch epoch : job.workers) {
    Worker& worker = state.workers.at(epoch);
    // A detached actor may still submit tasks.
    if (job.detached_actors == 0) Stop(turn, worker, {.reason = "The job ended.", .ordered = true});
    stopping = stopping || worker.record.fate;
  }
  if (!stopping && std::exchange(job.farewell_owed, false)) {
    turn.Tell(id, protocol::Dismissed{"it has left"});
  }
  if (job.workers.empty() && job.drivers.empty() && job.live_actors == 0) {
    turn.Erase(JobRecord{.id = id});
    state.jobs.erase(id);
  }
}

void ApplySuspension(Turn& turn) {
  State& state = turn.state;
  std::vector<DriverId> scripts;
  bool replicas = false;
  for (const auto& [id, driver] : state.drivers) {
    replicas = replicas || driver.record.replica;
    if (driver.record.worker == 0 && !driver.record.replica) scripts.push_back(id);
  }
  for (const DriverId& id : scripts) Dismiss(turn, id, Stopping(state));
  // A replica that finishes its requests may need any detached actor.
  if (replicas) return;
  for (auto& [id, actor] : state.actors) EndActor(turn, actor, {.reason = Stopping(state)});
  for (auto& [id, group] : state.groups) RemoveGroup(turn, group);
}

}  // namespace muster::tasks
