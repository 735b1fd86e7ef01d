// An engine supplies one cluster's controller with nodes, reservations and runners.
//
// Every call is safe to repeat and returns at once. Results arrive as events, never from inside a
// call. An engine acts for one term, and does nothing more once a later term has been opened.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "protocol/engine.h"
#include "scheduler/floor.h"

namespace muster::engine {

struct EngineHandlers {
  std::function<void(protocol::EngineEvent)> on_event;
  // The engine cannot go on: its disk is full, say, or a later term has taken over. What runs is
  // left running. The caller drops the engine, not from inside this call, and recovers.
  std::function<void(std::string)> on_broken;
};

class Engine {
 public:
  virtual ~Engine() = default;

  // Lists what exists and starts to watch it. Call it once, first. Throws Error if it cannot tell.
  virtual protocol::Inventory Recover() = 0;

  // Answered by ReservationWaiting, or in the end ReservationHeld. A repeat updates a waiting
  // request and is ignored for any other. Waiting requests are tried in the order they came. One
  // that does not fit holds up no other, except that a gang keeps the room that it is gathering.
  virtual void Reserve(protocol::ReservationRequest request) = 0;

  // Dropped if the runner cannot be reached now: its next report then says `reconnected`.
  virtual void Send(Epoch epoch, int member, const protocol::Orders& orders) = 0;

  // Kills whatever is left of it, then frees it. Always answered by ReservationGone, even if the
  // reservation only waited or is unknown.
  virtual void Release(Epoch epoch) = 0;

  // Comes before the Release of a reservation with `exclusive_ranks`, which is then answered only
  // once its processes have provably ended, even on a node that cannot be reached.
  virtual void DemandProof(Epoch epoch) = 0;

  // Keeps a worker's runner, but frees all its room until a request of `pool` is granted it. An
  // empty pool never is. The ledger remembers this, and the next.
  virtual void Park(Epoch epoch, const std::string& pool) = 0;

  // Frees a reservation's CPU, or takes it back even if that overbooks the node.
  virtual void LendCpu(Epoch epoch, bool lent) = 0;

  // Reflects the calls made so far, except that released room is free only once it is gone.
  virtual std::vector<protocol::NodeUse> Nodes() = 0;

  // Likewise, but with each booking of this cluster, for a plan.
  virtual scheduler::Floor Survey() = 0;

  // A hint that nodes were added, removed, drained or undrained.
  virtual void RefreshNodes() = 0;
};

}  // namespace muster::engine
