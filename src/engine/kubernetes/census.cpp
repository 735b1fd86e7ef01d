#include "engine/kubernetes/census.h"

#include <algorithm>

#include <fmt/core.h>

namespace muster::engine::pods {
namespace {

void KeepFirst(std::string& kept, const std::string& text) {
  if (kept.empty()) kept = text;
}

}  // namespace

Progress ProgressOf(const State& state, const Reservation& reservation) {
  Progress progress;
  for (const Place& place : reservation.places) {
    const Pod* pod = state.PodOf(place);
    if (pod == nullptr) {
      progress.unseen = progress.unseen || !place.seen;
      if (place.seen) KeepFirst(progress.ending, "its Pod was deleted");
      continue;
    }
    progress.bound += pod->node.empty() ? 0 : 1;
    progress.running += pod->running ? 1 : 0;
    KeepFirst(progress.unschedulable, pod->unschedulable);
    KeepFirst(progress.hindrance, pod->hindrance);
    KeepFirst(progress.ending, pod->ending);
    if (const Node* node = state.NodeOf(place); node != nullptr && !node->ready) {
      KeepFirst(progress.ending, fmt::format("its node {} stopped answering", node->name));
    }
  }
  return progress;
}

Census::Census(Turn& turn) : state_(turn.state) {
  for (const auto& [epoch, reservation] : state_.reservations) {
    Add(reservation);
    if (reservation.stage != Stage::kGathering || !reservation.could_fit) continue;
    const Progress progress = ProgressOf(state_, reservation);
    const bool unplaced = progress.bound < reservation.places.size();
    if (unplaced && reservation.heir_until && !turn.HasCome(*reservation.heir_until)) {
      heirs_.insert(epoch);
    }
    if (progress.stuck()) short_of_room_.insert(epoch);
    if (progress.partial() && !oldest_partial_) oldest_partial_ = epoch;
  }
}

// What is on a draining node is as good as gone, or a group at its cap could never be drained.
bool Census::Counts(const Place& place) const {
  const Node* node = state_.NodeOf(place);
  return node == nullptr || !node->draining;
}

void Census::Add(const Reservation& reservation) {
  for (const Place& place : reservation.places) {
    const Part& part = place.part;
    if (Counts(place)) usage_[part.worker_group].Add(part.resources);
    if (part.seat && !place.node.empty()) seats_[part.group][place.node].push_back(part.epoch);
  }
  const bool worker = reservation.request && !reservation.request->pool.empty();
  if (worker && reservation.stage == Stage::kGathering) ++starting_workers_;
}

Limits Census::LimitsFor(const protocol::ReservationRequest& request,
                         std::span<const Epoch> without) const {
  std::set<Epoch> absent(without.begin(), without.end());
  absent.insert(request.epoch);
  Limits limits{.usage = usage_};
  for (const Epoch epoch : absent) {
    const auto found = state_.reservations.find(epoch);
    if (found == state_.reservations.end()) continue;
    for (const Place& place : found->second.places) {
      if (Counts(place)) limits.usage[place.part.worker_group].Remove(place.part.resources);
    }
  }
  if (request.max_per_node == 0 || !seats_.contains(request.group)) return limits;
  for (const auto& [node, epochs] : seats_.at(request.group)) {
    const auto present = [&](Epoch epoch) { return !absent.contains(epoch); };
    if (std::ranges::count_if(epochs, present) >= request.max_per_node) {
      limits.full_nodes.push_back(node);
    }
  }
  return limits;
}

bool Census::OverNodeCap(const Reservation& reservation) const {
  if (!reservation.request || reservation.request->max_per_node == 0) return false;
  const auto comes_first = [&](Epoch epoch) {
    const auto other = state_.reservations.find(epoch);
    if (other == state_.reservations.end() || other->second.stage == Stage::kQueued) return false;
    return epoch < reservation.epoch || other->second.stage != Stage::kGathering;
  };
  return std::ranges::any_of(reservation.places, [&](const Place& place) {
    return place.part.seat && !place.node.empty() &&
           std::ranges::count_if(seats_.at(place.part.group).at(place.node), comes_first) >=
               reservation.request->max_per_node;
  });
}

bool Census::YieldsToHeir(const Reservation& reservation) const {
  return !heirs_.empty() && !reservation.heir_until;
}

bool Census::YieldsPartialRoom(const Reservation& reservation) const {
  return reservation.could_fit ? oldest_partial_ && *oldest_partial_ < reservation.epoch
                               : !short_of_room_.empty();
}

}  // namespace muster::engine::pods
