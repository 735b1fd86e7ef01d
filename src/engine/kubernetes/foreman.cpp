#include "engine/kubernetes/foreman.h"

#include <algorithm>
#include <utility>

#include "engine/kubernetes/gathering.h"
#include "engine/kubernetes/holding.h"

namespace muster::engine::pods {
namespace {

using std::chrono::seconds;

// For the room of a stopped replica to reach its successor, whose Pod the scheduler retries within
// ten seconds.
constexpr Duration kHeirPatience = seconds(20);
constexpr Duration kDeleteRetry = seconds(2);
// For two clocks to differ, and for a kill to take effect.
constexpr Duration kLeaseMargin = seconds(2);
// An earlier controller may go on granting leases until it finds that it no longer leads.
constexpr Duration kLongestOverlap = seconds(15);

std::vector<protocol::Drain> DrainsOf(const Nodes& nodes) {
  std::vector<protocol::Drain> drains;
  for (const auto& [name, node] : nodes) {
    if (node.draining) drains.push_back({name});
  }
  return drains;
}

bool Wanted(const State& state, const Pod& pod) {
  const auto owner = pod.part ? state.reservations.find(pod.part->epoch) : state.reservations.end();
  return owner != state.reservations.end() && owner->second.stage != Stage::kReleasing &&
         std::ranges::count(owner->second.places, pod.name, &Place::pod) != 0;
}

// A Pod on a dead node would stay for ever, waiting for its kubelet.
void DeleteUnwanted(Turn& turn) {
  for (auto& [name, known] : turn.state.pods) {
    const Pod& pod = known.pod;
    if (Wanted(turn.state, pod)) continue;
    const auto node = turn.state.nodes.find(pod.node);
    const bool force = !pod.node.empty() && (node == turn.state.nodes.end() || !node->second.ready);
    const Deletion due = force ? Deletion::kForced : Deletion::kAsked;
    if (known.deletion >= due || (pod.deleting && !force) || !turn.HasCome(known.delete_after))
      continue;
    known.deletion = due;
    turn.step.commands.emplace_back(DeletePod{name, pod.uid, force});
  }
}

}  // namespace

Foreman::Foreman(std::string pod_prefix, Term term, spec::PodConfig config)
    : state_{.pod_prefix = std::move(pod_prefix), .term = term, .config = std::move(config)} {}

protocol::Inventory Foreman::Recover(Time now) {
  Duration longest = state_.config.rank_lease;
  for (const auto& [name, known] : state_.pods) {
    if (known.pod.part) longest = std::max(longest, known.pod.part->rank_lease);
  }
  if (state_.term > 1) state_.old_leases_end = now + kLongestOverlap + longest + kLeaseMargin;
  protocol::Inventory inventory = Adopt(state_, now);
  inventory.drains = state_.drains = DrainsOf(state_.nodes);
  return inventory;
}

void Foreman::Reserve(protocol::ReservationRequest request) {
  const Epoch epoch = request.epoch;
  Reservation& reservation =
      state_.reservations.try_emplace(epoch, Reservation{epoch}).first->second;
  if (reservation.stage >= Stage::kHeld) return;
  reservation.request = std::move(request);
  reservation.planned_in = -1;
}

void Foreman::DemandProof(Epoch epoch) { FindOrAdd(epoch).needs_proof = true; }

void Foreman::Release(Epoch epoch, Time now) {
  Reservation& released = FindOrAdd(epoch);
  released.stage = Stage::kReleasing;
  released.parked.reset();
  if (released.places.empty()) return;
  for (auto& [other, heir] : state_.reservations) {
    if (heir.stage < Stage::kHeld && heir.request &&
        std::ranges::count(heir.request->replaces, epoch) != 0) {
      heir.heir_until = now + kHeirPatience;
      heir.not_before = now;
      heir.promised = heir.told && heir.told->relief == protocol::Relief::kReplaced;
    }
  }
}

void Foreman::Park(Epoch epoch, const std::string& pool) {
  Reservation* worker = Find(epoch);
  if (worker != nullptr && worker->stage == Stage::kHeld && worker->lost_members.empty()) {
    worker->parked = pool;
  }
}

std::vector<protocol::NodeUse> Foreman::Uses() const {
  std::map<NodeName, Usage> booked;
  for (const auto& [epoch, reservation] : state_.reservations) {
    for (const Place& place : reservation.places) {
      if (!reservation.parked) booked[place.node].Add(place.part.resources);
    }
  }
  std::vector<protocol::NodeUse> uses;
  for (const auto& [name, node] : state_.nodes) {
    if (!node.ready) continue;
    uses.push_back({.node = {name, UnderRayNames(node.allocatable, state_.config), node.labels},
                    .booked = booked[name].resources,
                    .draining = node.draining});
  }
  return uses;
}

void Foreman::SeePod(Pod pod) {
  if (Place* place = pod.part ? PlaceOf(*pod.part) : nullptr;
      place != nullptr && place->pod == pod.name) {
    place->seen = true;
    place->exited = place->exited || pod.exited;
    if (!pod.ip.empty()) place->ip = pod.ip;
    if (std::exchange(place->node, pod.node) != pod.node) ++state_.world;
  }
  KnownPod& known = state_.pods[pod.name];
  known.pod = std::move(pod);
}

void Foreman::ForgetPod(const std::string& name) { state_.pods.erase(name); }

bool Foreman::SeeNode(Node node) {
  Node& known = state_.nodes[node.name];
  if (known == node) return false;
  known = std::move(node);
  ++state_.world;
  return true;
}

void Foreman::ForgetNode(const NodeName& name) {
  state_.nodes.erase(name);
  ++state_.world;
}

void Foreman::CreateFailed(const CreatePod& command, const std::string& message, Time now) {
  const Part& part = command.plan.part;
  Reservation* reservation = Find(part.epoch);
  if (PlaceOf(part) == nullptr || reservation->stage != Stage::kGathering) return;
  Turn turn{state_, now, {.events = std::move(news_)}};
  SetBack(turn, *reservation, "its Pod could not be made: " + message,
          message.find("exceeded quota") != std::string::npos);
  news_ = std::move(turn.step.events);
}

void Foreman::DeleteFailed(const std::string& pod, Time now) {
  if (const auto known = state_.pods.find(pod); known != state_.pods.end()) {
    known->second.deletion = Deletion::kNone;
    known->second.delete_after = now + kDeleteRetry;
  }
}

void Foreman::SetReachable(const Part& part, bool reachable, Time now) {
  if (reachable && !state_.ReachesAnyRunner()) state_.in_touch_since = now;
  if (Place* place = PlaceOf(part)) {
    place->unreachable_since = reachable ? std::nullopt : std::optional(now);
  }
}

void Foreman::NoteExit(const Part& part) {
  if (Place* place = PlaceOf(part)) place->exited = true;
}

bool Foreman::GrantRankLease(const Part& part, Time now) {
  Reservation* holder = Find(part.epoch);
  if (holder == nullptr || holder->stage != Stage::kHeld ||
      holder->lost_members.contains(part.member)) {
    return false;
  }
  holder->leased_until = std::max(holder->leased_until, now + part.rank_lease + kLeaseMargin);
  return true;
}

Step Foreman::Advance(Time now) {
  Turn turn{state_, now, {.events = std::exchange(news_, {})}};
  if (auto drains = DrainsOf(state_.nodes); drains != state_.drains) {
    state_.drains = drains;
    turn.step.events.emplace_back(protocol::NodesDraining{std::move(drains)});
  }
  std::vector<Epoch> gone;
  for (auto& [epoch, reservation] : state_.reservations) {
    if (reservation.stage == Stage::kHeld) ReviewHeld(turn, reservation);
    if (reservation.stage == Stage::kReleasing && ReviewReleasing(turn, reservation))
      gone.push_back(epoch);
  }
  for (const Epoch epoch : gone) {
    state_.reservations.erase(epoch);
    ++state_.world;
    turn.step.events.emplace_back(protocol::ReservationGone{epoch});
  }
  Gather(turn);
  DeleteUnwanted(turn);
  return std::move(turn.step);
}

Reservation* Foreman::Find(Epoch epoch) {
  const auto found = state_.reservations.find(epoch);
  return found == state_.reservations.end() ? nullptr : &found->second;
}

// One that we do not know may have run under an earlier term.
Reservation& Foreman::FindOrAdd(Epoch epoch) {
  const Reservation unknown{.epoch = epoch, .leased_until = state_.old_leases_end};
  return state_.reservations.try_emplace(epoch, unknown).first->second;
}

Place* Foreman::PlaceOf(const Part& part) {
  Reservation* reservation = Find(part.epoch);
  if (reservation == nullptr || part.index >= std::ssize(reservation->places)) return nullptr;
  Place& place = reservation->places[part.index];
  return place.part == part ? &place : nullptr;
}

}  // namespace muster::engine::pods
