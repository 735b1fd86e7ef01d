#include "tasks/broker.h"

#include "base/overloaded.h"
#include "scheduler/node_room.h"
#include "tasks/activity.h"
#include "tasks/actors.h"
#include "tasks/claims.h"
#include "tasks/drivers.h"
#include "tasks/groups.h"
#include "tasks/leases.h"
#include "tasks/recovery.h"
#include "tasks/workers.h"

namespace muster::tasks {
namespace {

void List(Turn& turn, const DriverId& driver, const protocol::List& list) {
  if (list.what == protocol::Listing::kNodes) return turn.Run(TellNodes{driver, list.id});
  protocol::Answer answer{.id = list.id};
  if (list.what == protocol::Listing::kGroups) {
    for (const auto& [id, group] : turn.state.groups) answer.groups.push_back(ViewOf(group));
  } else {
    for (const auto& [name, id] : turn.state.actor_names) answer.names.push_back(name);
  }
  turn.Tell(driver, std::move(answer));
}

void Hear(Turn& turn, const DriverSaid& said) {
  State& state = turn.state;
  Driver* found = Find(state.drivers, said.driver);
  if (found == nullptr) return;
  Driver& driver = *found;
  std::visit(
      Overloaded{
          [&](const protocol::Hello&) { Dismiss(turn, said.driver, "it said hello twice"); },
          [&](const protocol::Leave&) { Leave(turn, said.driver); },
          [&](const protocol::CheckTask& check) { CheckTask(turn, driver, check); },
          [&](const protocol::AskLease& ask) { AskLease(turn, driver, ask); },
          [&](const protocol::ReleaseLease& release) { ReleaseLease(turn, driver, release); },
          [&](const protocol::LeaseBroken& broken) { NoteBrokenLease(turn, driver, broken.lease); },
          [&](const protocol::WorkerState& own) {
            if (Worker* worker = Find(state.workers, driver.record.worker)) {
              NoteState(turn, *worker, own);
            }
          },
          [&](const protocol::CreateActor& create) { CreateActor(turn, driver, create); },
          [&](const protocol::StartActor& start) { StartActor(turn, driver, start); },
          [&](const protocol::FindActor& find) { FindActor(turn, driver, find); },
          [&](const protocol::WatchActor& watch) { WatchActor(turn, driver, watch.actor); },
          [&](const protocol::KillActor& kill) { KillActor(turn, kill); },
          [&](const protocol::CreateGroup& create) { CreateGroup(turn, driver, create); },
          [&](const protocol::FindGroup& find) { FindGroup(turn, driver, find); },
          [&](const protocol::Activity& activity) { NoteActivity(turn, driver, activity); },
          [&](const protocol::WatchGroup& watch) { WatchGroup(turn, driver, watch.group); },
          [&](const protocol::RemoveGroup& remove) {
            if (Group* group = Find(state.groups, remove.group)) RemoveGroup(turn, *group);
          },
          [&](const protocol::List& list) { List(turn, said.driver, list); },
      },
      said.message);
}

void ReviewWhatWaits(Turn& turn) {
  for (const auto& [epoch, claim] : turn.state.claims) turn.claims.insert(epoch);
  for (const auto& [id, group] : turn.state.groups) turn.groups.insert(id);
}

void NoteNodes(Turn& turn, const NodesSeen& seen) {
  Nodes nodes;
  for (const spec::Node& node : seen.nodes) nodes.emplace(node.name, node);
  if (nodes == turn.state.nodes) return;
  turn.state.nodes = std::move(nodes);
  ReviewWhatWaits(turn);
}

void NoteDrains(Turn& turn, const protocol::NodesDraining& draining) {
  State& state = turn.state;
  state.drains.clear();
  for (const protocol::Drain& drain : draining.drains) state.drains[drain.node] = drain.deadline;
  ReviewWhatWaits(turn);
  for (const auto& [epoch, worker] : state.workers) {
    if (!state.drains.contains(worker.record.seat.node)) continue;
    turn.workers.insert(epoch);
    if (worker.record.holder) Inform(turn, *worker.record.holder);
  }
}

void HandleGroupEvent(Turn& turn, Group& group, const protocol::EngineEvent& event) {
  std::visit(Overloaded{
                 [&](const protocol::ReservationWaiting& waiting) {
                   if (waiting.epoch == group.request) group.wait = WaitOf(waiting);
                   turn.groups.insert(group.record.id);
                 },
                 [&](const protocol::ReservationHeld& held) { NoteGroupHeld(turn, group, held); },
                 [&](const protocol::ReservationLost& lost) { NoteGroupLoss(turn, group, lost); },
                 [](const auto&) {},
             },
             event);
}

void HandleWorkerEvent(Turn& turn, Epoch epoch, const protocol::EngineEvent& event) {
  Worker* worker = Find(turn.state.workers, epoch);
  std::visit(Overloaded{
                 [&](const protocol::ReservationWaiting& waiting) {
                   Claim* claim = Find(turn.state.claims, epoch);
                   const bool short_of_room = waiting.relief != protocol::Relief::kTime;
                   if (claim != nullptr) NoteWait(turn, *claim, WaitOf(waiting), short_of_room);
                 },
                 [&](const protocol::ReservationHeld& held) { NoteGrant(turn, held); },
                 [&](const protocol::ReservationLost& lost) {
                   if (worker != nullptr) NoteLoss(turn, *worker, lost);
                 },
                 [&](const protocol::RunnerReported& reported) {
                   if (worker != nullptr) NoteReport(turn, *worker, reported);
                 },
                 [&](const protocol::ReservationGone&) {
                   if (worker != nullptr) NoteGone(turn, *worker);
                 },
                 [](const protocol::NodesDraining&) {},
             },
             event);
}

void HandleEngineEvent(Turn& turn, const protocol::EngineEvent& event) {
  std::visit(
      Overloaded{[&](const protocol::NodesDraining& draining) { NoteDrains(turn, draining); },
                 [&](const auto& about) {
                   if (const GroupId* id = Find(turn.state.group_epochs, about.epoch)) {
                     HandleGroupEvent(turn, turn.state.groups.at(*id), event);
                   } else {
                     HandleWorkerEvent(turn, about.epoch, event);
                   }
                 }},
      event);
}

void HandleAlarms(Turn& turn) {
  State& state = turn.state;
  while (const auto epoch = state.alarms.TakeDue(turn.now)) turn.workers.insert(*epoch);
  if (!state.roll_call || *state.roll_call > turn.now) return;
  state.roll_call.reset();
  std::vector<DriverId> absent;
  for (const auto& [id, driver] : state.drivers) {
    if (!driver.connected) absent.push_back(id);
  }
  for (const DriverId& id : absent) NoteDriverGone(turn, id, "it did not come back in time");
}

// Reviews one of `pending`, if it still exists. False if there was none.
template <typename Key, typename Thing, typename Review>
bool ReviewOne(Turn& turn, std::set<Key>& pending, std::map<Key, Thing>& things, Review review) {
  if (pending.empty()) return false;
  const Key key = std::move(pending.extract(pending.begin()).value());
  if (Thing* thing = Find(things, key)) review(turn, *thing);
  return true;
}

// Groups come before claims, whose berths they may take back, and jobs come last of all.
void Settle(Turn& turn) {
  State& state = turn.state;
  while (ReviewOne(turn, turn.workers, state.workers, ReviewWorker) ||
         ReviewOne(turn, turn.actors, state.actors, ReviewActor) ||
         ReviewOne(turn, turn.groups, state.groups, ReviewGroup) ||
         ReviewOne(turn, turn.claims, state.claims, ReviewClaim) ||
         ReviewOne(turn, turn.jobs, state.jobs, ReviewJob)) {
  }
}

Step Finish(Turn& turn) {
  if (turn.state.suspended) ApplySuspension(turn);
  Settle(turn);
  turn.step.wake_at = core::Earlier(turn.state.alarms.Next(), turn.state.roll_call);
  return std::move(turn.step);
}

}  // namespace

Broker::Broker(ClusterId cluster, Term term)
    : state_{.cluster = std::move(cluster), .term = term, .next_epoch = term * kEpochsPerTerm} {}

Step Broker::Recover(std::vector<Record> records, const protocol::Inventory& inventory,
                     const NodesSeen& nodes, Time now) {
  Turn turn{.state = state_, .now = now};
  NoteNodes(turn, nodes);
  tasks::Recover(turn, std::move(records), inventory);
  return Finish(turn);
}

Step Broker::Handle(const Input& input, Time now) {
  Turn turn{.state = state_, .now = now};
  std::visit(Overloaded{
                 [&](const DriverJoined& joined) { Admit(turn, joined); },
                 [&](const DriverSaid& said) { Hear(turn, said); },
                 [&](const DriverGone& gone) { NoteDriverGone(turn, gone.driver, "it is gone"); },
                 [&](const protocol::EngineEvent& event) { HandleEngineEvent(turn, event); },
                 [&](const NodesSeen& seen) { NoteNodes(turn, seen); },
                 [&](const Suspension& suspension) { state_.suspended = suspension.suspended; },
                 [&](const Wake&) { HandleAlarms(turn); },
             },
             input);
  return Finish(turn);
}

protocol::NodeListing ListingOf(const protocol::NodeUse& use) {
  spec::Resources available;
  for (const auto& [name, total] : use.node.resources) {
    const std::int64_t free = total - scheduler::AmountOf(use.booked, name);
    if (free > 0) available[name] = free;
  }
  return {use.node.name, use.node.labels, AmountsOf(use.node.resources), AmountsOf(available),
          use.draining};
}

}  // namespace muster::tasks
