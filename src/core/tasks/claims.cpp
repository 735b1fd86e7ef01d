#include "tasks/claims.h"

#include <fmt/core.h>

#include "tasks/actors.h"
#include "tasks/bundles.h"
#include "tasks/leases.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

using protocol::Ending;

constexpr std::size_t kMaxWorkers = 10'000;

Epoch& EpochOf(State& state, const Holder& holder) {
  if (holder.is_actor()) return state.actors.at(holder.actor).epoch;
  return state.drivers.at(holder.driver).leases.at(holder.lease).epoch;
}

Claim TakeClaim(Turn& turn, Epoch epoch) {
  Claim claim = std::move(turn.state.claims.extract(epoch).mapped());
  if (claim.needs.inside) LeaveGroup(turn, claim.needs.inside->group, epoch);
  EpochOf(turn.state, claim.holder) = 0;
  return claim;
}

void Ask(Turn& turn, Claim& claim, protocol::ReservationRequest request) {
  request.epoch = claim.epoch;
  if (!claim.holder.is_actor()) request.pool = PoolOf(claim.job, claim.needs, claim.berth);
  if (const auto& code = turn.state.jobs.at(claim.job).record.spec.code) {
    request.code = spec::DigestsOf(*code);
  }
  if (claim.asked == request) return;
  claim.asked = request;
  turn.Run(Reserve{std::move(request)});
}

Worker& AddWorker(Turn& turn, const protocol::ReservationHeld& held, const Claim& claim) {
  turn.state.jobs.at(claim.job).workers.insert(held.epoch);
  return turn.state.workers[held.epoch] = {
             .record = {.epoch = held.epoch,
                        .job = claim.job,
                        .resources = claim.needs.resources,
                        .env_vars = claim.needs.env_vars,
                        .setup = claim.needs.setup,
                        .group = claim.berth ? claim.berth->group : "",
                        .pool = claim.asked.value().pool,
                        .seat = held.seats.at(0)},
             .output_seen = 0};
}

void Assign(Turn& turn, Worker& worker, const Claim& claim) {
  WorkerRecord& record = worker.record;
  turn.state.idle_workers.erase({worker.idle_since, record.epoch});
  record.holder = claim.holder;
  record.berth = claim.berth;
  record.retry_placement = claim.needs.retry_placement;
  record.one_task = claim.needs.spread || !claim.attempt.avoid.empty();
  turn.Store(record);
  if (claim.berth) turn.state.groups.at(claim.berth->group).members.insert(record.epoch);
  EpochOf(turn.state, claim.holder) = record.epoch;
  turn.workers.insert(record.epoch);
  Inform(turn, claim.holder);
}

}  // namespace

Epoch MakeClaim(Turn& turn, Claim claim) {
  State& state = turn.state;
  const Epoch epoch = claim.epoch = state.next_epoch++;
  if (claim.needs.spread) {
    claim.attempt.turn = state.last_turn = NextInTurn(claim.needs, state.last_turn, state.nodes);
  }
  state.claims.emplace(epoch, std::move(claim));
  turn.claims.insert(epoch);
  return epoch;
}

Claim DropClaim(Turn& turn, Epoch epoch) {
  Claim claim = TakeClaim(turn, epoch);
  if (claim.asked) turn.Run(Release{epoch});
  return claim;
}

void RenewClaim(Turn& turn, Epoch epoch) {
  Claim claim = DropClaim(turn, epoch);
  claim.asked.reset();
  claim.berth.reset();
  Epoch& held_by = EpochOf(turn.state, claim.holder);
  held_by = MakeClaim(turn, std::move(claim));
}

void FailClaim(Turn& turn, Epoch epoch, const Fate& fate) {
  const Holder holder = DropClaim(turn, epoch).holder;
  if (holder.is_actor()) {
    EndActor(turn, turn.state.actors.at(holder.actor), fate);
  } else {
    EndLease(turn, holder, fate, "");
  }
}

void ReviewClaim(Turn& turn, Claim& claim) {
  const Epoch epoch = claim.epoch;
  State& state = turn.state;
  if (!claim.asked && state.claims.size() + state.workers.size() > kMaxWorkers) {
    return FailClaim(turn, epoch,
                     {Ending::kUnschedulable,
                      fmt::format("a cluster may have or wait for {} workers", kMaxWorkers)});
  }
  if (claim.berth) return Ask(turn, claim, RequestAt(state, *claim.berth));
  if (claim.needs.inside) {
    if (const auto fault = FaultInside(state, claim.needs)) return FailClaim(turn, epoch, *fault);
    state.groups.at(claim.needs.inside->group).members.insert(epoch);
    turn.groups.insert(claim.needs.inside->group);
    return;
  }
  auto steered = Steer(claim.needs, claim.attempt, state.nodes, state.drains);
  if (const auto* refusal = std::get_if<Unschedulable>(&steered)) {
    return FailClaim(turn, epoch, {Ending::kUnschedulable, refusal->reason});
  }
  Ask(turn, claim, std::get<protocol::ReservationRequest>(std::move(steered)));
}

void NoteWait(Turn& turn, Claim& claim, const protocol::Wait& wait, bool short_of_room) {
  if (short_of_room && claim.needs.affinity && claim.needs.affinity->fail_if_busy) {
    return FailClaim(turn, claim.epoch,
                     {Ending::kUnschedulable, "its node is busy: it " + wait.reason});
  }
  if (std::exchange(claim.wait, wait) != wait) Inform(turn, claim.holder);
}

void NoteGrant(Turn& turn, const protocol::ReservationHeld& held) {
  State& state = turn.state;
  const bool reused = held.answers != 0;
  const Epoch asked = reused ? held.answers : held.epoch;
  Worker* worker = Find(state.workers, held.epoch);
  if (worker != nullptr && (!reused || worker->record.holder)) return;

  const bool wanted = state.claims.contains(asked);
  if (!reused) {
    if (!wanted) return turn.Run(Release{held.epoch});
    const Claim claim = TakeClaim(turn, asked);
    // The CPU that Steer may have asked for was only to place it.
    if (claim.needs.cpu_node) turn.Run(LendCpu{held.epoch, true});
    return Assign(turn, AddWorker(turn, held, claim), claim);
  }

  // The engine may have handed out a worker before it heard of a change of mind.
  const bool usable = worker != nullptr && !worker->record.fate && !worker->kill_at;
  if (wanted && usable) return Assign(turn, *worker, TakeClaim(turn, asked));
  if (worker != nullptr) turn.Run(Park{held.epoch, usable ? worker->record.pool : ""});
  if (wanted) RenewClaim(turn, asked);
}

void Inform(Turn& turn, const Holder& holder) {
  if (holder.is_actor()) {
    turn.actors.insert(holder.actor);
  } else {
    TellOfLease(turn, holder);
  }
}

protocol::Wait WaitOf(const protocol::ReservationWaiting& waiting) {
  return {waiting.reason, waiting.relief == protocol::Relief::kNewNodes, waiting.cure};
}

}  // namespace muster::tasks
