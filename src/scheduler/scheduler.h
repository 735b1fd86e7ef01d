// One cluster's bookings and waiting requests. Does no I/O, so the simulator runs it too.
//
// Tell it what changed, in any number of calls, then call Decide. The work of a decision grows with
// the kinds of request that wait and with what it returns, not with the number of requests.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "protocol/engine.h"
#include "scheduler/diagnosis.h"

namespace muster::scheduler {

struct Booking {
  Epoch epoch = 0;
  std::vector<Share> shares;  // One a bundle.
};

struct Decisions {
  std::vector<Booking> granted;                       // Booked from now on.
  std::vector<protocol::ReservationWaiting> waiting;  // Only those with news, in arrival order.
};

class Scheduler {
 public:
  // Replaces the nodes and the bookings; waiting requests stay. `foreign` is what other clusters
  // hold. Shares on nodes that are not listed are dropped.
  void Load(const std::vector<Node>& nodes, std::vector<Booking> bookings,
            std::vector<Share> foreign = {});

  // A repeat updates a waiting request, which keeps its turn. It is ignored for a booked one.
  void Reserve(const protocol::ReservationRequest& request);

  // Frees a booking, or forgets a waiting request.
  void Release(Epoch epoch);

  // Tries the requests that replace what was just released, then all others, each in arrival order.
  // One that does not fit holds up no other.
  [[nodiscard]] Decisions Decide();

 private:
  using Turn = std::uint64_t;

  // Requests of one kind fit or wait alike, and for one reason.
  struct Kind {
    Demand demand;
    std::vector<Share> replaced;

    auto operator<=>(const Kind&) const = default;
  };

  struct Queue {
    std::map<Turn, Epoch> requests;
    std::optional<Diagnosis> diagnosis;
  };
  using Queues = std::map<Kind, Queue>;

  struct Waiter {
    protocol::ReservationRequest request;
    Turn turn = 0;
    Queues::iterator queue;
    std::optional<Diagnosis> told;
  };

  void Enqueue(Waiter& waiter);
  void Dequeue(const Waiter& waiter);
  void Forget(Epoch epoch);
  void RequeueSuccessors(Epoch epoch);
  bool TryGrant(Epoch epoch, std::vector<Booking>& granted);
  void GrantSuccessors(std::vector<Booking>& granted);
  bool GrantInTurn(std::vector<Booking>& granted);
  std::vector<protocol::ReservationWaiting> News();

  Room room_;
  std::map<Epoch, std::vector<Share>> bookings_;
  std::map<Epoch, Waiter> waiters_;
  Queues queues_;
  std::map<Epoch, std::set<Epoch>> successors_;  // The waiters that name each epoch in `replaces`.
  Turn next_turn_ = 0;

  // Since the last decision.
  bool room_changed_ = false;
  std::vector<Epoch> released_;
  std::set<Epoch> enqueued_;
};

}  // namespace muster::scheduler
