#include "engine/kubernetes/holding.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace muster::engine::pods {
namespace {

// Long enough for a new controller to reach a runner that can be reached.
constexpr Duration kDialPatience = std::chrono::seconds(3);

// A runner that stays out of reach on a sound node is lost too, unless the fault may be ours.
constexpr Duration kLongestSilence = std::chrono::seconds(60);
// What no one moves, such as an actor, would hold a drain up for ever.
constexpr Duration kDrainPatience = std::chrono::seconds(60);

void HangUpOn(Turn& turn, Place& place) {
  if (std::exchange(place.dialled, false)) turn.step.commands.emplace_back(HangUp{place.pod});
}

// A node that is not ready may only have lost the API server, as all do when that is down. So its
// Pods count as lost only if we cannot reach them either.
void ReviewPlace(Turn& turn, Reservation& reservation, Place& place) {
  const Pod* pod = turn.state.PodOf(place);
  const Node* node = turn.state.NodeOf(place);
  const auto lose = [&](std::string reason, bool node_gone) {
    Lose(turn, reservation, place.part.member, std::move(reason), node_gone);
  };
  const bool node_down = node == nullptr || !node->ready;
  if (pod == nullptr || !pod->ending.empty()) {
    Lose(turn, reservation, place.part.member, pod == nullptr ? "its Pod was deleted" : pod->ending,
         node_down, pod != nullptr && pod->out_of_memory);
  } else if (node_down && place.unreachable_since &&
             turn.HasCome(*place.unreachable_since + kDialPatience)) {
    lose(fmt::format("its node {} {}", place.node,
                     node == nullptr ? "was removed" : "stopped answering"),
         true);
  } else if (place.unreachable_since &&
             turn.HasCome(std::max(*place.unreachable_since, turn.state.in_touch_since) +
                          kLongestSilence) &&
             turn.state.ReachesAnyRunner()) {
    lose("its runner cannot be reached", false);
  }
}

void ReviewDrain(Turn& turn, Reservation& reservation) {
  const auto drains = [&](const Place& place) {
    const Node* node = turn.state.NodeOf(place);
    return !place.part.moves && node != nullptr && node->draining;
  };
  if (std::ranges::none_of(reservation.places, drains)) return reservation.draining_since.reset();
  if (!reservation.draining_since) reservation.draining_since = turn.now;
  const bool idle = reservation.parked && !reservation.parked->empty();
  if (!idle && !turn.HasCome(*reservation.draining_since + kDrainPatience)) return;
  for (const Place& place : reservation.places) {
    if (!drains(place)) continue;
    Lose(turn, reservation, place.part.member, fmt::format("its node {} was drained", place.node),
         true);
  }
}

// The Pods of each epoch's latest attempt, in order.
std::map<Epoch, std::map<int, const Pod*>> LatestAttempts(const State& state) {
  const auto attempt_of = [](const Pod* pod) {
    return std::tie(pod->part->term, pod->part->attempt);
  };
  std::map<Epoch, std::map<int, const Pod*>> attempts;
  for (const auto& [name, known] : state.pods) {
    const Pod* pod = &known.pod;
    if (!pod->part) continue;
    auto& pods = attempts[pod->part->epoch];
    if (!pods.empty() && attempt_of(pods.begin()->second) < attempt_of(pod)) pods.clear();
    if (pods.empty() || attempt_of(pods.begin()->second) == attempt_of(pod))
      pods[pod->part->index] = pod;
  }
  return attempts;
}

// A Pod that has gone took its part with it. Its neighbours tell whose it may have been, and any
// one of those members will do: a gang that loses a member is lost whole.
Place StandIn(const std::map<int, const Pod*>& pods, int index) {
  const auto next = pods.upper_bound(index);
  const Part& near = *(next == pods.begin() ? next : std::prev(next))->second->part;
  const bool one_each = std::ranges::all_of(
      pods, [](const auto& entry) { return entry.second->part->member == entry.first; });
  return {.part = {.index = index,
                   .member = one_each && near.seat ? index : near.member,
                   .seat = one_each && near.seat},
          .seen = true};
}

}  // namespace

protocol::ReservationHeld HeldOf(const Reservation& reservation) {
  protocol::ReservationHeld held{.epoch = reservation.epoch};
  for (const Place& place : reservation.places) {
    const Part& part = place.part;
    if (part.rendezvous) held.rendezvous_port = kRendezvousPort;
    if (part.seat) {
      held.seats.resize(part.member + 1);
      held.seats.back() = {place.node, place.ip, part.port, part.port + 1};
    }
    for (const int bundle : part.bundles) {
      held.nodes.resize(std::max<std::size_t>(held.nodes.size(), bundle + 1));
      held.nodes[bundle] = place.node;
    }
  }
  return held;
}

void Hold(Turn& turn, Reservation& reservation) {
  reservation.stage = Stage::kHeld;
  reservation.ladder.clear();
  turn.step.events.emplace_back(HeldOf(reservation));
  ReviewHeld(turn, reservation);
}

void Lose(Turn& turn, Reservation& reservation, int member, std::string reason, bool node_gone,
          bool out_of_memory) {
  if (!reservation.lost_members.insert(member).second) return;
  reservation.parked.reset();
  for (Place& place : reservation.places) {
    if (place.part.member == member) HangUpOn(turn, place);
  }
  turn.step.events.emplace_back(protocol::ReservationLost{reservation.epoch, std::move(reason),
                                                          member, node_gone, out_of_memory});
}

void ReviewHeld(Turn& turn, Reservation& reservation) {
  for (Place& place : reservation.places) {
    if (reservation.lost_members.contains(place.part.member)) continue;
    if (!std::exchange(place.dialled, true)) {
      place.unreachable_since = turn.now;
      turn.step.commands.emplace_back(Dial{place.pod, place.ip, place.part});
    }
    ReviewPlace(turn, reservation, place);
  }
  ReviewDrain(turn, reservation);
}

bool ReviewReleasing(Turn& turn, Reservation& reservation) {
  bool pods_left = false;
  bool proven = true;
  for (Place& place : reservation.places) {
    HangUpOn(turn, place);
    pods_left = pods_left || turn.state.PodOf(place) != nullptr;
    proven = proven && place.exited;
  }
  // With no places it was never held, or its Pods had gone before this term, no one knows how.
  proven = proven && !reservation.places.empty();
  return !pods_left &&
         (!reservation.needs_proof || proven || turn.HasCome(reservation.leased_until));
}

protocol::Inventory Adopt(State& state, Time now) {
  protocol::Inventory inventory;
  for (const auto& [epoch, pods] : LatestAttempts(state)) {
    Reservation& reservation = state.reservations[epoch] = {.epoch = epoch, .asked_at = now};
    bool starting = false;
    for (int index = 0; index < pods.begin()->second->part->count; ++index) {
      const Pod* pod = pods.contains(index) ? pods.at(index) : nullptr;
      starting = starting || (pod != nullptr && !pod->running && pod->ending.empty());
      reservation.places.push_back(pod == nullptr ? StandIn(pods, index)
                                                  : Place{.pod = pod->name,
                                                          .part = *pod->part,
                                                          .seen = true,
                                                          .node = pod->node,
                                                          .ip = pod->ip,
                                                          .exited = pod->exited});
    }
    reservation.stage = starting ? Stage::kGathering : Stage::kHeld;
    if (starting) continue;

    reservation.leased_until = state.old_leases_end;
    Turn turn{state, now};
    for (Place& place : reservation.places) ReviewPlace(turn, reservation, place);
    for (auto& event : turn.step.events) {
      inventory.lost.push_back(std::get<protocol::ReservationLost>(std::move(event)));
    }
    const auto alive = [&](const Place& place) {
      return !reservation.lost_members.contains(place.part.member);
    };
    if (std::ranges::any_of(reservation.places, alive))
      inventory.held.push_back(HeldOf(reservation));
  }
  return inventory;
}

}  // namespace muster::engine::pods
