#include "engine/kubernetes/parking.h"

#include "engine/kubernetes/holding.h"

namespace muster::engine::pods {

bool GrantParked(Turn& turn, const protocol::ReservationRequest& request, const Plan& plan) {
  if (request.pool.empty()) return false;
  for (auto& [epoch, worker] : turn.state.reservations) {
    if (worker.parked != request.pool) continue;
    const Place& place = worker.places.front();
    const Node* node = turn.state.NodeOf(place);
    if (node == nullptr || node->draining || !plan.pods.front().Allows(*node)) continue;
    worker.parked.reset();
    protocol::ReservationHeld held = HeldOf(worker);
    held.answers = request.epoch;
    turn.step.events.emplace_back(std::move(held));
    return true;
  }
  return false;
}

void EvictParked(Turn& turn) {
  for (auto& [epoch, worker] : turn.state.reservations) {
    if (worker.parked && !worker.parked->empty()) {
      Lose(turn, worker, 0, "it was idle, and other work needs its room");
    }
  }
}

}  // namespace muster::engine::pods
