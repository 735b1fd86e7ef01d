#include "engine/kubernetes/state.h"

#include <algorithm>

namespace muster::engine::pods {

bool State::ReachesAnyRunner() const {
  return std::ranges::any_of(reservations, [](const auto& entry) {
    return std::ranges::any_of(entry.second.places, [](const Place& place) {
      return place.dialled && !place.unreachable_since;
    });
  });
}

const Pod* State::PodOf(const Place& place) const {
  const auto found = pods.find(place.pod);
  return found == pods.end() ? nullptr : &found->second.pod;
}

const Node* State::NodeOf(const Place& place) const {
  const auto found = nodes.find(place.node);
  return found == nodes.end() ? nullptr : &found->second;
}

bool Turn::HasCome(Time time) {
  if (now < time) step.wake_at = std::min(time, step.wake_at.value_or(time));
  return now >= time;
}

}  // namespace muster::engine::pods
