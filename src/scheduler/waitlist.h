// The requests that wait, in queues of those that fit or wait alike.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "protocol/engine.h"
#include "scheduler/claim.h"
#include "scheduler/diagnosis.h"

namespace muster::scheduler {

using Turn = std::uint64_t;
using Bookings = std::map<Epoch, std::vector<Share>>;

enum class Standing {
  kNewcomer,
  kSuccessor,  // Replaces or restores what was booked, so no gang holds it back.
  kHeir,       // A successor whose room is coming free. It goes before all others.
};

// Without `avoid` and `prefer`, which decide where a request goes and never whether.
struct Kind {
  Demand demand;
  std::vector<Share> replaced;
  Standing standing = Standing::kNewcomer;
  bool replaced_are_stopping = false;

  auto operator<=>(const Kind&) const = default;
};

struct Queue {
  std::map<Turn, Epoch> requests;
  std::optional<Diagnosis> diagnosis;
  std::optional<Diagnosis> announced;
  std::optional<std::vector<Share>> claimed;  // For its first request, if that has been worked out.
};
using Queues = std::map<Kind, Queue>;

struct Waiter {
  protocol::ReservationRequest request;
  Turn turn = 0;
  Standing standing = Standing::kNewcomer;
  Claim claim;
  std::optional<Diagnosis> told;
  Queues::iterator place;

  [[nodiscard]] const Kind& kind() const { return place->first; }
  [[nodiscard]] Queue& queue() const { return place->second; }
};

class Waitlist {
 public:
  // Keeps the turn, and at least the standing, of an earlier request of that epoch.
  void Put(const protocol::ReservationRequest& request, Standing standing, const Bookings& booked);
  void Remove(Epoch epoch);

  // Sorts a request into its queue again, or all of them, after `booked` has changed.
  void Requeue(Epoch epoch, Standing standing, const Bookings& booked);
  void RequeueAll(const Bookings& booked);

  [[nodiscard]] Waiter* Find(Epoch epoch);
  [[nodiscard]] Waiter& At(Epoch epoch) { return waiters_.at(epoch); }
  [[nodiscard]] std::set<Epoch> SuccessorsOf(Epoch epoch) const;
  [[nodiscard]] const Queues& queues() const { return queues_; }

  // For each request that has not been told its queue's diagnosis, in turn.
  [[nodiscard]] std::vector<protocol::ReservationWaiting> News();

 private:
  void Enqueue(Waiter& waiter, const Bookings& booked);
  void Dequeue(const Waiter& waiter);

  std::map<Epoch, Waiter> waiters_;
  Queues queues_;
  std::map<Epoch, std::set<Epoch>> successors_;  // The waiters that name each epoch in `replaces`.
  std::map<Turn, Epoch> enqueued_;               // Since the last news.
  Turn next_turn_ = 0;
};

}  // namespace muster::scheduler
