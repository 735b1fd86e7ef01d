#include "task_sim/referee.h"

#include <algorithm>

#include "task_sim/world.h"

namespace muster::task_sim {
namespace {

using protocol::ActorState;
using protocol::Ending;
using tasks::Find;

void Subtract(spec::Resources& from, const spec::Resources& taken) {
  for (const auto& [name, amount] : taken) from[name] -= amount;
}

tasks::Needs NeedsOf(const LeaseView& lease) {
  return tasks::ParseTaskOptions(lease.ask.options).value.value().needs;
}

}  // namespace

void Referee::OnInput(const tasks::Input& input) {
  const auto* event = std::get_if<protocol::EngineEvent>(&input);
  const auto* held = event != nullptr ? std::get_if<protocol::ReservationHeld>(event) : nullptr;
  if (held == nullptr || held->answers == 0) return;
  if (!world_.controller.state().claims.contains(held->answers))
    world_.Reach(Probe::kReuseOvertaken);
}

void Referee::OnCommand(const tasks::Command& command) {
  if (const auto* lend = std::get_if<tasks::LendCpu>(&command); lend != nullptr && lend->lent) {
    if (has_lent_.contains(lend->epoch)) world_.Reach(Probe::kCpuLent);
  }
  const auto* reserve = std::get_if<tasks::Reserve>(&command);
  if (reserve == nullptr) return;
  if (const auto* claim = Find(world_.controller.state().claims, reserve->request.epoch)) {
    wishes_[claim->epoch] = {claim->needs, claim->attempt.avoid};
  }
}

void Referee::OnStored(const tasks::Record& record) {
  if (const auto* actor = std::get_if<tasks::ActorRecord>(&record)) {
    max_restarts_.try_emplace(actor->id, actor->options.max_restarts);
  } else if (const auto* worker = std::get_if<tasks::WorkerRecord>(&record)) {
    if (worker->fate && worker->fate->ending == Ending::kPreempted)
      preempted_.insert(worker->epoch);
  } else if (const auto* group = std::get_if<tasks::GroupRecord>(&record)) {
    std::set<Epoch> epochs;
    std::set<NodeName> nodes;
    for (const auto& spot : group->spots) {
      if (!spot) return;
      epochs.insert(spot->epoch);
      nodes.insert(spot->node);
    }
    if (epochs.size() > 1) world_.Reach(Probe::kBundleMoved);
    const spec::Strategy strategy = group->options.strategy;
    Expect(strategy != spec::Strategy::kStrictPack || nodes.size() == 1, "a STRICT_PACK split");
    Expect(strategy != spec::Strategy::kStrictSpread || nodes.size() == group->spots.size(),
           "bundles of a STRICT_SPREAD share a node");
  }
}

Referee::Free Referee::FreeRoom() const {
  Free free;
  for (const protocol::NodeUse& use : world_.engine.Nodes()) {
    if (!use.draining) Subtract(free[use.node.name] = use.node.resources, use.booked);
  }
  return free;
}

// The nodes with room, in the first tier that has any.
std::set<NodeName> Referee::Available(const Wish& wish, const Free& free) const {
  const tasks::Needs& needs = wish.needs;
  const bool pinned = needs.affinity && !needs.affinity->soft;
  std::set<NodeName> available;
  for (auto tier = needs.tiers.begin(); tier != needs.tiers.end() && available.empty(); ++tier) {
    for (const auto& [name, room] : free) {
      const bool allowed = tasks::Satisfies(world_.engine.nodes.at(name), *tier) &&
                           (!pinned || needs.affinity->node == name);
      if (allowed && tasks::Covers(room, needs.resources)) available.insert(name);
    }
  }
  return available;
}

// Room that a waiting placement group is gathering is not available, and only the scheduler can
// tell which that is.
bool Referee::Judges(const Wish& wish) const {
  const bool gathering = std::ranges::any_of(
      world_.engine.waiting, [](const auto& entry) { return entry.second.bundles.size() > 1; });
  const auto& affinity = wish.needs.affinity;
  const bool may_wait = affinity && affinity->soft && wish.avoid.empty();
  return !gathering && !may_wait && !wish.needs.inside && !wish.needs.cpu_node;
}

void Referee::OnPlaced(const scheduler::Booking& placed, const scheduler::Decisions& decisions) {
  const Wish* wish = Find(wishes_, placed.epoch);
  if (wish == nullptr || !Judges(*wish)) return;
  Free free = FreeRoom();
  for (const auto& earlier : decisions.granted) {
    if (earlier.epoch == placed.epoch) break;
    for (const auto& share : earlier.shares) Subtract(free[share.node], share.resources);
  }
  const std::set<NodeName> available = Available(*wish, free);
  const NodeName& node = placed.shares.front().node;
  Expect(available.contains(node), "{} went to {}, outside its first tier with room", placed.epoch,
         node);
  if (wish->avoid.empty()) return;
  Expect(node != wish->avoid || available.size() == 1,
         "the retry {} went back to {} though another node had room", placed.epoch, node);
  world_.Reach(node == wish->avoid ? Probe::kRetryStayed : Probe::kRetryMoved);
  if (node == wish->avoid && wish->needs.tiers.size() > 1) world_.Reach(Probe::kRetryKeptItsTier);
}

void Referee::OnDecided() {
  if (world_.engine.waiting.empty()) return;
  const Free free = FreeRoom();
  for (const auto& [epoch, request] : world_.engine.waiting) {
    const Wish* wish = Find(wishes_, epoch);
    Expect(wish == nullptr || !Judges(*wish) || Available(*wish, free).empty(),
           "{} waits though a node has room", epoch);
  }
}

void Referee::OnLaunch(Epoch worker) {
  const protocol::ActorId& actor = world_.engine.bookings.at(worker).brief.actor;
  for (const auto& [epoch, booking] : world_.engine.bookings) {
    Expect(actor.empty() || booking.brief.actor != actor || !booking.Running(),
           "actor {} has two processes", actor);
  }
}

void Referee::OnConstructed(Epoch worker) {
  const protocol::WorkerBrief& brief = world_.engine.bookings.at(worker).brief;
  auto& runs = constructions_[brief.actor];
  Expect(runs.emplace(brief.incarnation, worker).second, "actor {} ran incarnation {} twice",
         brief.actor, brief.incarnation);
  const auto counted = std::ranges::count_if(
      runs, [&](const auto& run) { return !preempted_.contains(run.second); });
  const int allowed = max_restarts_.at(brief.actor);
  Expect(allowed == tasks::kUnlimited || (allowed == 0 ? runs.size() == 1 : counted <= allowed + 1),
         "actor {} restarted more than {} times", brief.actor, allowed);
  if (runs.size() > 1) world_.Reach(Probe::kActorRestarted);
  CheckRoom();
}

// As their users believe. One that is there twice is leased twice.
std::multiset<Epoch> Referee::WorkersInUse() const {
  std::multiset<Epoch> used;
  for (const DriverModel& driver : world_.drivers) {
    for (const auto& [id, lease] : driver.leases) {
      if (driver.active() && lease.granted && !lease.broken) used.insert(lease.granted->worker.id);
    }
  }
  for (const auto& [epoch, booking] : world_.engine.bookings) {
    if (!booking.brief.actor.empty() && booking.Running()) used.insert(epoch);
  }
  return used;
}

void Referee::CheckRoom() const {
  const EngineModel& engine = world_.engine;
  std::map<std::string, spec::Resources> left;  // Of each node, bundle and GPU.
  const auto take = [&](const std::string& place, const spec::Resources& all,
                        const spec::Resources& taken) {
    spec::Resources& rest = left.try_emplace(place, all).first->second;
    Expect(tasks::Covers(rest, taken), "{} is used twice over", place);
    Subtract(rest, taken);
  };
  const std::multiset<Epoch> used = WorkersInUse();
  for (const Epoch epoch : used) {
    const Booking* booking = Find(engine.bookings, epoch);
    if (booking == nullptr || !booking->Running()) continue;
    Expect(used.count(epoch) == 1, "worker {} is leased twice", epoch);
    Expect(!booking->parked_in, "worker {} is in use, and holds no room", epoch);
    spec::Resources resources = wishes_.at(booking->request.epoch).needs.resources;
    if (has_lent_.contains(epoch)) resources.erase(tasks::kCpu);

    std::vector<int> gpus = booking->shares.front().gpus;
    if (const auto& inside = booking->request.inside) {
      Expect(engine.bookings.contains(inside->epoch), "worker {} outlived its bundle", epoch);
      const scheduler::Share& bundle = engine.bookings.at(inside->epoch).shares.at(inside->bundle);
      take(fmt::format("bundle {}/{}", inside->epoch, inside->bundle), bundle.resources, resources);
      for (const int index : inside->gpus) gpus.push_back(bundle.gpus.at(index));
    }
    take("node " + booking->node(), engine.nodes.at(booking->node()).resources, resources);
    const spec::Resources whole{{"GPU", spec::kResourceUnit}};
    for (const int gpu : gpus) take(fmt::format("GPU {}/{}", booking->node(), gpu), whole, whole);
  }
}

void Referee::OnGranted(const DriverModel& driver, const LeaseView& lease) {
  CheckRoom();
  const Booking* booking = Find(world_.engine.bookings, lease.granted.value().worker.id);
  if (booking == nullptr || !booking->Running()) return;
  if (booking->request.inside) world_.Reach(Probe::kRanInBundle);
  if (driver.worker() != 0) world_.Reach(Probe::kNestedLease);
  // A worker that fails to start gives a hint of its own.
  const NodeName& avoided = wishes_.at(booking->request.epoch).avoid;
  const bool steered = NeedsOf(lease).retry_placement == spec::RetryPlacement::kOtherNode;
  Expect(steered || avoided.empty(), "a hint was followed under retry_placement any");
  Expect(!steered || lease.ask.avoid.empty() || !avoided.empty(),
         "the hint of a retry was dropped");
}

void Referee::OnEnded(const LeaseView& lease) {
  const protocol::LeaseEnded& ended = lease.ended.value();
  Expect(!ended.reason.empty(), "a lease ended with no reason");
  if (ended.ending == Ending::kStartFailed) world_.Reach(Probe::kStartFailed);
  if (ended.ending == Ending::kUnschedulable) world_.Reach(Probe::kUnschedulable);
  if (!lease.granted) return;

  const protocol::WorkerAddress& worker = lease.granted->worker;
  Expect(!world_.engine.bookings.contains(worker.id), "a lease ended before its room was free");
  const std::vector<Ending>& deaths = deaths_[worker.id];
  if (ended.ending == Ending::kWorkerDied) {
    Expect(!deaths.empty(), "the healthy worker {} was killed under its task", worker.id);
    Expect(deaths.front() == Ending::kWorkerDied, "a node's death was blamed on {}", worker.id);
  } else if (ended.ending == Ending::kNodeDied) {
    Expect(std::ranges::count(deaths, Ending::kNodeDied) > 0, "a live node was taken for dead");
    world_.Reach(Probe::kNodeDied);
  } else {
    world_.Reach(ended.ending == Ending::kPreempted ? Probe::kPreempted
                                                    : Probe::kGroupRemovedUnderTask);
  }
  const bool hinted = ended.ending == Ending::kWorkerDied &&
                      NeedsOf(lease).retry_placement == spec::RetryPlacement::kOtherNode;
  Expect(ended.avoid == (hinted ? worker.node : ""), "the hint '{}' is wrong", ended.avoid);
}

void Referee::OnActorChanged(const protocol::ActorChanged& before,
                             const protocol::ActorChanged& after) {
  if (after.state == ActorState::kDead) return Expect(!after.reason.empty(), "a death's reason");
  Expect(before.state != ActorState::kDead, "actor {} came back from the dead", after.actor);
  Expect(after.incarnation >= before.incarnation, "actor {} went back in time", after.actor);
}

void Referee::OnDismissed(const DriverModel& driver, const std::string& reason) {
  if (suspended_) return world_.Reach(Probe::kSuspended);
  Expect(driver.leaving || driver.worker() != 0, "{} was dismissed: {}", driver.id(), reason);
}

void Referee::CheckSettled() const {
  const std::multiset<Epoch> used = WorkersInUse();
  for (const auto& [epoch, booking] : world_.engine.bookings) {
    if (booking.request.room_only) continue;
    Expect(booking.Running(), "{} is booked, and has no process", epoch);
    Expect(used.contains(epoch) || booking.parked_in, "the idle worker {} holds room", epoch);
  }
  for (const DriverModel& driver : world_.drivers) {
    if (!driver.active()) continue;
    for (const auto& [id, lease] : driver.leases) {
      Expect(lease.ended || (lease.granted ? !lease.broken : lease.wait.has_value()),
             "lease {} of {} hangs", id, driver.id());
    }
    for (const auto& [id, actor] : driver.actors) {
      const bool done = actor.state == ActorState::kAlive || actor.state == ActorState::kDead;
      Expect(done || actor.wait, "actor {} hangs", id);
    }
    for (const auto& [id, group] : driver.groups) {
      const bool done = group.state == protocol::GroupState::kCreated ||
                        group.state == protocol::GroupState::kRemoved;
      Expect(done || group.wait, "placement group {} hangs", id);
    }
  }
}

void Referee::CheckEmpty() const {
  const auto& store = world_.controller.store;
  Expect(store.empty(), "the record {} is left", store.empty() ? "" : store.begin()->first);
  Expect(world_.engine.bookings.empty() && world_.engine.waiting.empty(), "a reservation is left");
  const tasks::State& state = world_.controller.state();
  const std::size_t left = state.jobs.size() + state.drivers.size() + state.claims.size() +
                           state.workers.size() + state.actors.size() + state.groups.size() +
                           state.idle_workers.size() + state.dead_actors.size() +
                           state.actor_names.size() + state.group_names.size() +
                           state.group_epochs.size() + state.payload_bytes;
  Expect(left == 0 && !state.alarms.Next(), "the broker's memory is not empty");
}

}  // namespace muster::task_sim
