#include "tasks/workers.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/failure_text.h"
#include "tasks/actors.h"
#include "tasks/bundles.h"
#include "tasks/claims.h"
#include "tasks/drivers.h"
#include "tasks/leases.h"
#include "tasks/orders.h"

namespace muster::tasks {
namespace {

using protocol::Ending;
using protocol::Phase;

constexpr Duration kTimeToExplain = std::chrono::seconds(2);
constexpr Duration kTimeToStop = std::chrono::seconds(2);
constexpr Duration kIdleLife = std::chrono::seconds(60);
constexpr std::size_t kMaxIdleWorkers = 64;

// Whether its end would cost anybody a value, a task, an actor or a group.
bool Needed(const State& state, const Worker& worker) {
  const Driver* driver = Find(state.drivers, worker.driver);
  if (driver == nullptr) return false;
  const auto depends = [&](const ActorId& id) {
    const ActorRecord& actor = state.actors.at(id).record;
    return !actor.died_at && (!actor.options.detached || actor.payload.empty());
  };
  const auto owned = [&](const GroupId& id) {
    return !state.groups.at(id).record.options.detached;
  };
  return !driver->connected || !worker.said || worker.said->pinned || !driver->leases.empty() ||
         std::ranges::any_of(driver->actors, depends) || std::ranges::any_of(driver->groups, owned);
}

void ReleaseOnce(Turn& turn, Worker& worker) {
  if (!std::exchange(worker.released, true)) turn.Run(Release{worker.record.epoch});
}

void ForwardOutput(Turn& turn, Worker& worker, const protocol::Printed& printed) {
  const std::int64_t seen = worker.output_seen.value_or(printed.to);
  worker.output_seen = std::max(seen, printed.to);
  if (printed.to <= seen) return;
  const auto& holder = worker.record.holder;
  const Actor* actor = holder ? Find(turn.state.actors, holder->actor) : nullptr;
  turn.Tell(worker.record.job,
            protocol::WorkerOutput{.worker = AddressOf(worker.record),
                                   .class_name = actor != nullptr ? actor->record.class_name : "",
                                   .text = printed.text,
                                   .skipped = std::max<std::int64_t>(printed.from - seen, 0)});
}

// An actor keeps its resources for life, as in Ray.
void ReviewLending(Turn& turn, Worker& worker) {
  const WorkerRecord& record = worker.record;
  if (!record.holder || record.holder->is_actor()) return;
  const Driver* driver = Find(turn.state.drivers, worker.driver);
  if (driver != nullptr && !worker.said) return;
  const bool blocked = worker.said && worker.said->blocked;
  if (std::exchange(worker.lending, blocked) == blocked) return;
  if (record.berth) {
    turn.groups.insert(record.berth->group);
  } else {
    turn.Run(LendCpu{record.epoch, blocked});
  }
}

void ReviewIdleness(Turn& turn, Worker& worker) {
  State& state = turn.state;
  const WorkerRecord& record = worker.record;
  const bool useless = record.pool.empty() || state.drains.contains(record.seat.node);
  if (!useless && turn.now < worker.idle_since + kIdleLife) {
    state.alarms.Set(record.epoch, worker.idle_since + kIdleLife);
  } else if (Needed(state, worker)) {
    state.alarms.Set(record.epoch, turn.now + kIdleLife);
  } else {
    Discard(turn, worker);
  }
}

void LimitIdleWorkers(Turn& turn) {
  State& state = turn.state;
  if (state.idle_workers.size() <= kMaxIdleWorkers) return;
  const auto spare = std::ranges::find_if(state.idle_workers, [&](const auto& idle) {
    return !Needed(state, state.workers.at(idle.second));
  });
  if (spare != state.idle_workers.end()) Discard(turn, state.workers.at(spare->second));
}

}  // namespace

void NoteReport(Turn& turn, Worker& worker, const protocol::RunnerReported& reported) {
  const protocol::Report& report = reported.report;
  const WorkerRecord& record = worker.record;
  if (report.phase == Phase::kReady) NoteListening(turn, worker, report.pid);
  ForwardOutput(turn, worker, report.printed);

  if (report.phase == Phase::kExited) {
    ReleaseOnce(turn, worker);
    Stop(turn, worker, {Ending::kWorkerDied, report.failure});
  } else if (report.phase == Phase::kIdle || (reported.reconnected && record.fate)) {
    turn.Run(SendOrders{record.epoch, OrdersFor(turn.state, record)});
  }
}

void NoteListening(Turn& turn, Worker& worker, int pid) {
  WorkerRecord& record = worker.record;
  if (record.pid > 0 || record.pid == pid || record.fate) return;
  record.pid = pid;
  turn.Store(record);
  if (record.holder) Inform(turn, *record.holder);
}

void NoteLoss(Turn& turn, Worker& worker, const protocol::ReservationLost& lost) {
  ReleaseOnce(turn, worker);
  const Fate fate{lost.node_gone ? Ending::kNodeDied : Ending::kWorkerDied,
                  fmt::format("The worker was lost: {}.", core::SummaryOf(lost.reason))};
  // A worker's death may be seen before that of its node.
  auto& known = worker.record.fate;
  if (known && known->ending == Ending::kWorkerDied && lost.node_gone) {
    known = fate;
    turn.Store(worker.record);
  }
  Stop(turn, worker, fate);
}

void NoteState(Turn& turn, Worker& worker, const protocol::WorkerState& said) {
  WorkerRecord& record = worker.record;
  worker.said = said;
  turn.workers.insert(record.epoch);
  if (said.constructed && !record.constructed && record.holder && record.holder->is_actor()) {
    record.constructed = true;
    turn.Store(record);
    Inform(turn, *record.holder);
  }
}

void Suspect(Turn& turn, Worker& worker) {
  if (!worker.kill_at) worker.kill_at = turn.now + kTimeToExplain;
  turn.workers.insert(worker.record.epoch);
}

void MakeIdle(Turn& turn, Worker& worker, bool reusable) {
  WorkerRecord& record = worker.record;
  if (record.fate || worker.kill_at) return Discard(turn, worker);
  record.holder.reset();
  if (!reusable) record.pool.clear();
  // One that is to end keeps its room meanwhile, so that the next finds its GPUs' memory free.
  if (record.pool.empty() && !Needed(turn.state, worker)) return Discard(turn, worker);

  if (const auto berth = std::exchange(record.berth, std::nullopt)) {
    LeaveGroup(turn, berth->group, record.epoch);
  }
  turn.Store(record);
  turn.Run(Park{record.epoch, record.pool});
  worker.lending = false;
  worker.idle_since = turn.now;
  turn.state.idle_workers.emplace(turn.now, record.epoch);
  turn.workers.insert(record.epoch);
  LimitIdleWorkers(turn);
}

void Stop(Turn& turn, Worker& worker, Fate fate) {
  WorkerRecord& record = worker.record;
  if (record.fate) return;
  record.fate = std::move(fate);
  turn.Store(record);
  if (turn.state.idle_workers.erase({worker.idle_since, record.epoch}) != 0) {
    turn.Run(Park{record.epoch, ""});
  }
  // By orders rather than by release, so that its last output still arrives.
  if (!worker.released) turn.Run(SendOrders{record.epoch, OrdersFor(turn.state, record)});
  worker.kill_at = turn.now + kTimeToStop;
  turn.workers.insert(record.epoch);
  Dismiss(turn, DriverId(worker.driver), "its worker is being stopped");
}

void Discard(Turn& turn, Worker& worker) {
  const bool held = std::exchange(worker.record.holder, std::nullopt).has_value();
  if (held && worker.record.fate) turn.Store(worker.record);
  Stop(turn, worker, {.reason = "The worker was no longer needed.", .ordered = true});
}

void NoteGone(Turn& turn, Worker& worker) {
  State& state = turn.state;
  worker.released = true;
  Stop(turn, worker, {Ending::kWorkerDied, "The worker ended while no controller was running."});
  const WorkerRecord record = std::move(state.workers.extract(worker.record.epoch).mapped().record);
  const Fate& fate = record.fate.value();

  if (record.holder) {
    const NodeName avoid =
        fate.ordered ? "" : HintAfter(fate.ending, record.retry_placement, record.seat.node);
    if (record.holder->is_actor()) {
      NoteActorLostWorker(turn, record, avoid);
    } else {
      NoteLeaseLostWorker(turn, record, avoid);
    }
  }
  turn.Erase(record);  // Last, so that a crash cannot hide the death from its holder.
  if (record.berth) LeaveGroup(turn, record.berth->group, record.epoch);
  state.alarms.Clear(record.epoch);
  state.jobs.at(record.job).workers.erase(record.epoch);
  turn.jobs.insert(record.job);
}

void ReviewWorker(Turn& turn, Worker& worker) {
  State& state = turn.state;
  const WorkerRecord& record = worker.record;
  const auto due = [&](std::optional<Time> time) {
    if (time && *time > turn.now) state.alarms.Set(record.epoch, *time);
    return time && *time <= turn.now;
  };
  const auto* drain = Find(state.drains, record.seat.node);

  if (record.fate) {
    if (!worker.released && due(worker.kill_at)) ReleaseOnce(turn, worker);
  } else if (drain != nullptr && due(*drain)) {
    Stop(turn, worker,
         {Ending::kPreempted,
          fmt::format("The deadline for draining node {} passed.", record.seat.node)});
  } else if (due(worker.kill_at)) {
    Stop(turn, worker, {Ending::kWorkerDied, "The worker could not be reached, and was killed."});
  } else if (record.holder) {
    ReviewLending(turn, worker);
  } else {
    ReviewIdleness(turn, worker);
  }
}

protocol::WorkerAddress AddressOf(const WorkerRecord& worker) {
  return {worker.epoch, worker.seat.node, worker.seat.host, worker.seat.port, worker.pid};
}

}  // namespace muster::tasks
