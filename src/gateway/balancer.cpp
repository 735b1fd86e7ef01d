#include "gateway/balancer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "gateway/limits.h"

namespace muster::gateway {
namespace {

// Each of these narrows replicas that are in order of load.

void KeepBestForModel(std::vector<Replica*>& replicas, Fingerprint model) {
  const auto lacks = [&](const Replica* replica) { return !replica->models.Has(model); };
  if (!std::ranges::all_of(replicas, lacks)) {
    std::erase_if(replicas, lacks);
    return;
  }
  // Ties go by the model, so that gateways which know equally little agree.
  const auto merit = [&](const Replica* replica) {
    return std::pair(-replica->models.count(), Attraction(model, replica->rank));
  };
  replicas = {std::ranges::max(replicas, {}, merit)};
}

void KeepBestForSession(std::vector<Replica*>& replicas, Fingerprint session) {
  const int least = replicas.front()->in_flight;
  std::erase_if(replicas, [&](const Replica* replica) {
    return replica->in_flight > least + SessionSlack(replica->endpoint.max_ongoing_requests);
  });
  const auto merit = [&](const Replica* replica) { return Attraction(session, replica->rank); };
  replicas = {std::ranges::max(replicas, {}, merit)};
}

}  // namespace

void Balancer::SetSlot(const protocol::SlotRoute& slot, Time now, const OnRetired& on_retired) {
  std::vector<Replica*> holders;
  for (const protocol::Endpoint& endpoint : slot.endpoints) {
    Replica& replica = replicas_[KeyOf(slot.epoch, endpoint)];
    Withdraw(replica);
    replica.cluster = cluster_;
    replica.epoch = slot.epoch;
    replica.endpoint = endpoint;
    replica.rank = slot.slot + static_cast<int>(holders.size());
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

Replica* Balancer::Acquire(const Affinity& affinity) {
  if (with_room_.empty()) return nullptr;
  Replica& replica = affinity.model || affinity.session ? Preferred(affinity) : *with_room_.begin();
  if (affinity.model) replica.models.BeginRequest(*affinity.model);
  Withdraw(replica);
  ++replica.in_flight;
  File(replica);
  return &replica;
}

bool Balancer::HoldersAreBusy(Fingerprint model) const {
  bool held = false;
  for (const auto& [key, replica] : replicas_) {
    if (!replica.routed() || !replica.models.Has(model)) continue;
    if (replica.hook.is_linked()) return false;
    held = true;
  }
  return held;
}

void Balancer::Release(Replica& replica, const Affinity& affinity, Outcome outcome, Time now) {
  Require(replica.in_flight > 0, "a replica is released once for each booking");
  Withdraw(replica);
  --replica.in_flight;
  if (affinity.model) replica.models.EndRequest(*affinity.model);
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

void Balancer::TakeMeters(std::vector<protocol::ReplicaMeter>& meters) {
  for (const auto& [key, replica] : replicas_) {
    protocol::ReplicaMeter meter = std::exchange(*replica.meter, {});
    meter.replica = replica.endpoint.replica;
    meter.running = replica.in_flight;
    const bool idle = meter.served + meter.failed + meter.latencies.Count() + meter.running == 0;
    if (!idle) meters.push_back(std::move(meter));
  }
}

Balancer::Key Balancer::KeyOf(Epoch epoch, const protocol::Endpoint& endpoint) {
  return {epoch, endpoint.replica, endpoint.host, endpoint.port};
}

Replica& Balancer::Preferred(const Affinity& affinity) {
  std::vector<Replica*> replicas;
  replicas.reserve(with_room_.size());
  for (Replica& replica : with_room_) replicas.push_back(&replica);
  if (affinity.model) KeepBestForModel(replicas, *affinity.model);
  if (affinity.session) KeepBestForSession(replicas, *affinity.session);
  return *replicas.front();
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
