// One cluster's bookings and waiting requests. Does no I/O, so the simulator runs it too.
//
// Tell it what changed, in any number of calls, then call Decide. The work of a decision grows with
// the kinds of request that wait and with what it returns, not with the number of requests.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "protocol/engine.h"
#include "scheduler/holds.h"
#include "scheduler/search.h"
#include "scheduler/waitlist.h"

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

  // Changes what a booking holds, to nothing if need be, and even if that overbooks a node.
  // Requires: each share's node is listed.
  void Rebook(Epoch epoch, std::vector<Share> shares);

  // Tries the requests that replace what was just released, then all others, each in arrival order.
  //
  // One that does not fit holds up no other, unless it is a gang (it has several bundles) that
  // would fit once other groups have left. Later requests must then leave it the room that it is
  // gathering, except for those that replace a booking or say that they restore one.
  [[nodiscard]] Decisions Decide();

 private:
  void Book(Epoch epoch, std::vector<Share> shares);
  bool Unbook(Epoch epoch);
  Standing StandingOf(const protocol::ReservationRequest& request);

  void ServeHeirs(Holds& holds, std::vector<Booking>& granted);
  void ServeInTurn(Holds& holds, std::vector<Booking>& granted);
  bool Serve(Waiter& waiter, Holds& holds, std::vector<Booking>& granted);
  bool WaitsForABetterPlace(const Waiter& waiter, const Placement& free_now);
  protocol::Relief ReliefFor(const Kind& kind);
  void HoldRoomFor(const Waiter& gang, Holds& holds);
  std::vector<Share> StakeClaim(const Waiter& gang);

  Room room_;
  Room empty_room_;
  Bookings bookings_;
  std::map<std::string, std::set<Epoch>> bookings_by_group_;
  Waitlist waitlist_;

  std::set<Epoch> new_heirs_;     // Since the last decision.
  std::vector<Epoch> gathering_;  // The gangs that room was last held for.
  bool changed_ = false;          // Whether what did not fit may fit now, or wait for a new reason.
};

}  // namespace muster::scheduler
