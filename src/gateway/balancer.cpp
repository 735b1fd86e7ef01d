#include "gateway/balancer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "gateway/limits.h"

namespace muster::gateway {

void Balancer::SetSlot(const protocol::SlotRoute& slot, Time now, const OnRetired& on_retired) {
  std::vector<Replica*> holders;
  for (const protocol::Endpoint& endpoint : slot.endpoints) {
    Replica& replica = replicas_[KeyOf(slot.epoch, endpoint)];
    Withdraw(replica);
    replica.cluster = cluster_;
    replica.epoch = slot.epoch;
    replica.endpoint = endpoint;
    ++replica.listings;
    draining_.erase(&replica);
    File(replica);
    holders.push_back(&replica);
  }
  for (Replica* former : std::exchange(slots_[slot.slot], std::move(holders))) {
    if (--former->listings > 0) continue;
    former->retired_at = now;
    on_retired(*former);
    Withdraw(*former);
    draining_.insert(former);
    File(*former);
  }
  if (slot.endpoints.empty()) slots_.erase(slot.slot);
}

Replica* Balancer::Acquire() {
  if (with_room_.empty()) return nullptr;
  Replica& replica = *with_room_.begin();
  Withdraw(replica);
  ++replica.in_flight;
  File(replica);
  return &replica;
}

void Balancer::Release(Replica& replica, Outcome outcome, Time now) {
  Require(replica.in_flight > 0, "a replica is released once for each booking");
  Withdraw(replica);
  --replica.in_flight;
  if (outcome == Outcome::kFailed) Avoid(replica, now);
  if (outcome == Outcome::kServed) {
    replica.avoidance = {};
    StopAvoiding(replica);
  }
  File(replica);
}

std::optional<Time> Balancer::NextReturn() const {
  if (avoided_.empty()) return std::nullopt;
  return avoided_.begin()->first;
}

void Balancer::EndAvoidance(Time now) {
  while (!avoided_.empty() && avoided_.begin()->first <= now) {
    Replica& replica = *avoided_.begin()->second;
    StopAvoiding(replica);
    File(replica);
  }
}

void Balancer::ListDraining(std::set<Epoch>& epochs) const {
  for (const Replica* replica : draining_) epochs.insert(replica->epoch);
}

Balancer::Key Balancer::KeyOf(Epoch epoch, const protocol::Endpoint& endpoint) {
  return {epoch, endpoint.replica, endpoint.host, endpoint.port};
}

// Requests that were sent together fail together, and count as one failure.
void Balancer::Avoid(Replica& replica, Time now) {
  if (replica.avoided_until) return;
  replica.avoidance = std::clamp(2 * replica.avoidance, kFirstAvoidance, kLongestAvoidance);
  replica.avoided_until = now + replica.avoidance;
  avoided_.emplace(*replica.avoided_until, &replica);
}

void Balancer::StopAvoiding(Replica& replica) {
  if (!replica.avoided_until) return;
  auto entry = avoided_.lower_bound(*replica.avoided_until);
  while (entry->second != &replica) ++entry;
  avoided_.erase(entry);
  replica.avoided_until.reset();
}

void Balancer::Withdraw(Replica& replica) {
  if (replica.hook.is_linked()) with_room_.erase(with_room_.iterator_to(replica));
}

void Balancer::File(Replica& replica) {
  if (replica.routed()) {
    const bool has_room = replica.in_flight < replica.endpoint.max_ongoing_requests;
    if (has_room && !replica.avoided_until) with_room_.insert(replica);
  } else if (replica.in_flight == 0) {
    StopAvoiding(replica);
    draining_.erase(&replica);
    replicas_.erase(KeyOf(replica.epoch, replica.endpoint));
  }
}

}  // namespace muster::gateway
