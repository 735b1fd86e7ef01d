#include "scheduler/scheduler.h"

#include <algorithm>
#include <utility>

namespace muster::scheduler {

void Scheduler::Load(const std::vector<Node>& nodes, std::vector<Booking> bookings,
                     std::vector<Share> foreign) {
  room_.clear();
  for (const Node& node : nodes) room_.emplace(node.name, node);
  const auto take = [&](std::vector<Share>& shares) {
    std::erase_if(shares, [&](const Share& share) { return !room_.contains(share.node); });
    Take(room_, shares);
  };

  // Groups belong to their cluster, so these count towards no cap here.
  for (Share& share : foreign) share.group.insert(0, 1, '\0');
  take(foreign);
  bookings_.clear();
  for (Booking& booking : bookings) {
    Forget(booking.epoch);
    take(booking.shares);
    bookings_[booking.epoch] = std::move(booking.shares);
  }

  queues_.clear();
  for (auto& [epoch, waiter] : waiters_) Enqueue(waiter);
  room_changed_ = true;
}

void Scheduler::Reserve(const protocol::ReservationRequest& request) {
  if (bookings_.contains(request.epoch)) return;
  Waiter waiter{.request = request, .turn = next_turn_++};
  if (const auto earlier = waiters_.find(request.epoch); earlier != waiters_.end()) {
    waiter.turn = earlier->second.turn;
    waiter.told = earlier->second.told;
    Forget(request.epoch);
  }
  for (const Epoch replaced : request.replaces) successors_[replaced].insert(request.epoch);
  Enqueue(waiters_[request.epoch] = std::move(waiter));
}

void Scheduler::Release(Epoch epoch) {
  Forget(epoch);
  const auto booking = bookings_.extract(epoch);
  if (!booking) return;
  Return(room_, booking.mapped());
  room_changed_ = true;
  released_.push_back(epoch);
  RequeueSuccessors(epoch);
}

Decisions Scheduler::Decide() {
  Decisions decisions;
  GrantSuccessors(decisions.granted);
  // Unequal bundles may come to fit once another grant has steered them to a different node.
  for (bool granting = true; granting;) granting = GrantInTurn(decisions.granted);
  for (const Booking& booking : decisions.granted) RequeueSuccessors(booking.epoch);
  decisions.waiting = News();
  room_changed_ = false;
  released_.clear();
  enqueued_.clear();
  return decisions;
}

void Scheduler::Enqueue(Waiter& waiter) {
  const auto& request = waiter.request;
  Kind kind{.demand = {.group = request.group, .max_per_node = request.max_per_node}};
  for (const auto& bundle : request.bundles) kind.demand.bundles.push_back(bundle.resources);
  for (const Epoch epoch : std::set(request.replaces.begin(), request.replaces.end())) {
    if (const auto found = bookings_.find(epoch); found != bookings_.end()) {
      kind.replaced.insert(kind.replaced.end(), found->second.begin(), found->second.end());
    }
  }
  waiter.queue = queues_.try_emplace(std::move(kind)).first;
  waiter.queue->second.requests.emplace(waiter.turn, request.epoch);
  enqueued_.insert(request.epoch);
}

void Scheduler::Dequeue(const Waiter& waiter) {
  auto& requests = waiter.queue->second.requests;
  requests.erase(waiter.turn);
  if (requests.empty()) queues_.erase(waiter.queue);
  enqueued_.erase(waiter.request.epoch);
}

void Scheduler::Forget(Epoch epoch) {
  const auto waiter = waiters_.extract(epoch);
  if (!waiter) return;
  Dequeue(waiter.mapped());
  for (const Epoch replaced : waiter.mapped().request.replaces) {
    std::set<Epoch>& successors = successors_[replaced];
    successors.erase(epoch);
    if (successors.empty()) successors_.erase(replaced);
  }
}

// What `epoch` holds has changed, and with it the kind of each request that replaces it.
void Scheduler::RequeueSuccessors(Epoch epoch) {
  const auto found = successors_.find(epoch);
  if (found == successors_.end()) return;
  for (const Epoch successor : found->second) {
    Waiter& waiter = waiters_.at(successor);
    Dequeue(waiter);
    Enqueue(waiter);
  }
}

bool Scheduler::TryGrant(Epoch epoch, std::vector<Booking>& granted) {
  const Kind& kind = waiters_.at(epoch).queue->first;
  const Placement placement = Place(kind.demand, room_, kind.replaced);
  const auto* shares = std::get_if<Placed>(&placement);
  if (shares == nullptr) return false;
  Forget(epoch);
  Take(room_, *shares);
  room_changed_ = true;
  bookings_[epoch] = *shares;
  granted.push_back({epoch, *shares});
  return true;
}

void Scheduler::GrantSuccessors(std::vector<Booking>& granted) {
  std::map<Turn, Epoch> claimants;
  for (const Epoch epoch : released_) {
    const auto found = successors_.find(epoch);
    if (found == successors_.end()) continue;
    for (const Epoch successor : found->second) claimants[waiters_.at(successor).turn] = successor;
  }
  for (const auto& [turn, epoch] : claimants) TryGrant(epoch, granted);
}

// Merges the queues by turn, dropping each one whose head does not fit. True if any did.
bool Scheduler::GrantInTurn(std::vector<Booking>& granted) {
  const std::size_t before = granted.size();
  std::map<Turn, Epoch> heads;
  for (const auto& [kind, queue] : queues_) {
    const bool known_not_to_fit = queue.diagnosis && !room_changed_;
    if (!known_not_to_fit) heads.insert(*queue.requests.begin());
  }
  while (!heads.empty()) {
    const auto [turn, epoch] = *heads.begin();
    heads.erase(turn);
    const auto& requests = waiters_.at(epoch).queue->second.requests;
    const auto next = requests.upper_bound(turn);
    const auto follower = next == requests.end() ? std::nullopt : std::optional(*next);
    if (TryGrant(epoch, granted) && follower) heads.insert(*follower);
  }
  return granted.size() > before;
}

std::vector<protocol::ReservationWaiting> Scheduler::News() {
  std::map<Turn, Epoch> affected;
  for (const Epoch epoch : enqueued_) affected[waiters_.at(epoch).turn] = epoch;
  for (auto& [kind, queue] : queues_) {
    if (queue.diagnosis && !room_changed_) continue;
    const auto blocked = std::get<Blocked>(Place(kind.demand, room_));
    Diagnosis diagnosis = Diagnose(kind.demand, blocked, kind.replaced, room_);
    if (diagnosis == queue.diagnosis) continue;
    queue.diagnosis = std::move(diagnosis);
    affected.insert(queue.requests.begin(), queue.requests.end());
  }

  std::vector<protocol::ReservationWaiting> news;
  for (const auto& [turn, epoch] : affected) {
    Waiter& waiter = waiters_.at(epoch);
    const auto& diagnosis = waiter.queue->second.diagnosis;
    if (!diagnosis || diagnosis == waiter.told) continue;
    waiter.told = diagnosis;
    news.push_back({.epoch = epoch, .relief = diagnosis->relief, .reason = diagnosis->reason});
  }
  return news;
}

}  // namespace muster::scheduler
