#include "core/drain.h"

#include <algorithm>

namespace muster::core {

std::optional<Displacement> DisplacementOf(const State& state, const Gang& gang) {
  std::optional<Displacement> earliest;
  if (state.drains.empty()) return earliest;
  for (const NodeName& node : gang.nodes) {
    const auto found = state.drains.find(node);
    if (found == state.drains.end()) continue;
    const auto& [deadline, since] = found->second;
    if (!earliest) earliest = {.node = node};
    if (!deadline || *deadline >= earliest->deadline.value_or(Time::max())) continue;
    // A short deadline is shared between starting the successor and finishing requests.
    const Duration grace = std::min(gang.record.tuning.graceful_shutdown_timeout,
                                    std::max((*deadline - since) / 2, Duration::zero()));
    earliest = {.node = node, .leave_at = *deadline - grace, .deadline = deadline};
  }
  return earliest;
}

bool NoteDrains(State& state, const std::vector<protocol::Drain>& drains, Time now) {
  std::map<NodeName, Draining> latest;
  bool changed = drains.size() != state.drains.size();
  for (const protocol::Drain& drain : drains) {
    const auto known = state.drains.find(drain.node);
    const bool same = known != state.drains.end() && known->second.deadline == drain.deadline;
    latest[drain.node] = same ? known->second : Draining{drain.deadline, now};
    changed = changed || !same;
  }
  state.drains = std::move(latest);
  return changed;
}

}  // namespace muster::core
