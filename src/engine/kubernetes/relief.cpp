#include "engine/kubernetes/relief.h"

#include <algorithm>
#include <utility>

#include "engine/kubernetes/reasons.h"

namespace muster::engine::pods {
namespace {

using protocol::Relief;

// What stopping those that it replaces would free where `plan` may go, under Kubernetes' names.
// Absent if they have no Pod there.
std::optional<spec::Resources> RoomOfReplaced(const State& state, const Reservation& reservation,
                                              const Plan& plan) {
  std::optional<spec::Resources> room;
  for (const Epoch epoch : reservation.request->replaces) {
    if (!state.reservations.contains(epoch)) continue;
    for (const Place& place : state.reservations.at(epoch).places) {
      const Node* node = state.NodeOf(place);
      const auto allows = [&](const PodPlan& pod) { return pod.Allows(*node); };
      if (node == nullptr || !node->ready || node->draining ||
          place.part.worker_group != plan.worker_group || std::ranges::none_of(plan.pods, allows)) {
        continue;
      }
      if (!room) room.emplace();
      for (const auto& [name, amount] : place.part.resources) {
        (*room)[KubernetesNameOf(name, state.config)] += amount;
      }
    }
  }
  return room;
}

// We do not see what other workloads hold. So it is sure to fit only if it needs no more of what
// the scheduler finds short than it frees.
bool FitsInPlaceOfReplaced(const State& state, const Reservation& reservation, const Plan& plan,
                           std::string_view shortage) {
  std::optional<spec::Resources> room = RoomOfReplaced(state, reservation, plan);
  if (!room) return false;
  for (const PodPlan& pod : plan.pods) {
    for (const auto& [resource, amount] : pod.part.resources) {
      const std::string name = KubernetesNameOf(resource, state.config);
      (*room)[name] -= amount;
      if (room->at(name) < 0 && FindsShort(shortage, name)) return false;
    }
  }
  return true;
}

}  // namespace

// One that was promised room goes on waiting for that, so that its rollout stops no more replicas.
void Tell(Turn& turn, Reservation& reservation, Relief relief, std::string reason,
          std::string cure) {
  if (reservation.promised && relief == Relief::kOthers) relief = Relief::kReplaced;
  const protocol::ReservationWaiting waiting{reservation.epoch, relief, std::move(reason),
                                             std::move(cure)};
  if (std::exchange(reservation.told, waiting) != waiting) turn.step.events.emplace_back(waiting);
}

// An autoscaler gets `no_room_after` to bring a node before a replica has to make room.
Relief ReliefWhenShort(Turn& turn, Reservation& reservation, std::string_view shortage) {
  if (!reservation.stuck_since) reservation.stuck_since = turn.now;
  if (reservation.request->replaces.empty()) return Relief::kOthers;
  const State& state = turn.state;
  // As if `max_per_node` ruled no node out, since the replaced count towards that.
  const auto plans = PlansFor(*reservation.request, state.config, state.nodes, {});
  const Ladder* ladder = std::get_if<Ladder>(&plans);
  const bool due = ladder != nullptr &&
                   FitsInPlaceOfReplaced(state, reservation, ladder->back(), shortage) &&
                   turn.HasCome(*reservation.stuck_since + state.config.no_room_after);
  return due ? Relief::kReplaced : Relief::kOthers;
}

}  // namespace muster::engine::pods
