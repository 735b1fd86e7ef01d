#include "gateway/route_table.h"

#include <utility>

namespace muster::gateway {

using protocol::RouteUpdate;
using protocol::SlotRoute;

bool RouteTable::IsStale(const RouteUpdate& update) const {
  return std::pair(update.term, update.sequence) < std::pair(term_, sequence_);
}

std::optional<std::vector<SlotRoute>> RouteTable::Apply(const RouteUpdate& update) {
  if (IsStale(update)) return std::nullopt;
  term_ = update.term;
  sequence_ = update.sequence;
  if (update.apps) apps_ = *update.apps;

  std::map<SlotKey, SlotRoute> wanted;
  if (update.complete) {
    for (const auto& [key, slot] : slots_) {
      wanted[key] = {.app = slot.app, .slot = slot.slot, .deployment = slot.deployment};
    }
  }
  for (const SlotRoute& slot : update.slots) wanted[{slot.app, slot.deployment, slot.slot}] = slot;

  std::vector<SlotRoute> changed;
  for (auto& [key, slot] : wanted) {
    if (slot.endpoints.empty()) {
      if (slots_.erase(key) == 0) continue;
    } else if (std::exchange(slots_[key], slot) == slot) {
      continue;
    }
    changed.push_back(std::move(slot));
  }
  return changed;
}

RouteUpdate RouteTable::AsUpdate(const ClusterId& cluster) const {
  RouteUpdate update{
      .cluster = cluster, .term = term(), .sequence = sequence_, .complete = true, .apps = apps_};
  for (const auto& [key, slot] : slots_) update.slots.push_back(slot);
  return update;
}

}  // namespace muster::gateway
