#include "scheduler/waitlist.h"

#include <algorithm>
#include <utility>

namespace muster::scheduler {

void Waitlist::Put(const protocol::ReservationRequest& request, Standing standing,
                   const Bookings& booked) {
  Waiter waiter{.request = request, .turn = next_turn_++, .standing = standing};
  if (const Waiter* earlier = Find(request.epoch)) {
    waiter.turn = earlier->turn;
    waiter.standing = std::max(standing, earlier->standing);
    waiter.told = earlier->told;
    Remove(request.epoch);
  }
  for (const Epoch replaced : request.replaces) successors_[replaced].insert(request.epoch);
  Enqueue(waiters_[request.epoch] = std::move(waiter), booked);
}

void Waitlist::Remove(Epoch epoch) {
  const auto waiter = waiters_.extract(epoch);
  if (!waiter) return;
  Dequeue(waiter.mapped());
  for (const Epoch replaced : waiter.mapped().request.replaces) {
    std::set<Epoch>& successors = successors_[replaced];
    successors.erase(epoch);
    if (successors.empty()) successors_.erase(replaced);
  }
}

void Waitlist::Requeue(Epoch epoch, Standing standing, const Bookings& booked) {
  Waiter& waiter = At(epoch);
  Dequeue(waiter);
  waiter.standing = standing;
  Enqueue(waiter, booked);
}

void Waitlist::RequeueAll(const Bookings& booked) {
  queues_.clear();
  for (auto& [epoch, waiter] : waiters_) Enqueue(waiter, booked);
}

Waiter* Waitlist::Find(Epoch epoch) {
  const auto found = waiters_.find(epoch);
  return found == waiters_.end() ? nullptr : &found->second;
}

std::set<Epoch> Waitlist::SuccessorsOf(Epoch epoch) const {
  const auto found = successors_.find(epoch);
  return found == successors_.end() ? std::set<Epoch>() : found->second;
}

std::vector<protocol::ReservationWaiting> Waitlist::News() {
  std::map<Turn, Epoch> affected = std::exchange(enqueued_, {});
  for (auto& [kind, queue] : queues_) {
    if (queue.announced == queue.diagnosis) continue;
    queue.announced = queue.diagnosis;
    affected.insert(queue.requests.begin(), queue.requests.end());
  }

  std::vector<protocol::ReservationWaiting> news;
  for (const auto& [turn, epoch] : affected) {
    Waiter& waiter = At(epoch);
    const auto& diagnosis = waiter.queue().diagnosis;
    if (!diagnosis || diagnosis == waiter.told) continue;
    waiter.told = diagnosis;
    news.push_back({.epoch = epoch,
                    .relief = diagnosis->relief,
                    .reason = diagnosis->reason,
                    .cure = diagnosis->cure});
  }
  return news;
}

void Waitlist::Enqueue(Waiter& waiter, const Bookings& booked) {
  const auto& request = waiter.request;
  Kind kind{.demand = Demand(request)};
  for (const Epoch epoch : std::set(request.replaces.begin(), request.replaces.end())) {
    const auto found = booked.find(epoch);
    if (found == booked.end()) continue;
    kind.replaced.insert(kind.replaced.end(), found->second.begin(), found->second.end());
    waiter.standing = std::max(waiter.standing, Standing::kSuccessor);
  }
  kind.standing = waiter.standing;
  kind.replaced_are_stopping = request.replaced_are_stopping && !kind.replaced.empty();
  waiter.place = queues_.try_emplace(std::move(kind)).first;
  waiter.queue().requests.emplace(waiter.turn, request.epoch);
  enqueued_.emplace(waiter.turn, request.epoch);
}

void Waitlist::Dequeue(const Waiter& waiter) {
  enqueued_.erase(waiter.turn);
  waiter.queue().requests.erase(waiter.turn);
  if (waiter.queue().requests.empty()) queues_.erase(waiter.place);
}

}  // namespace muster::scheduler
