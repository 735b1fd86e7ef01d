// A controller's decisions on tasks, actors and placement groups. It hands out workers, and never
// sees a task. No sockets, files, threads, clocks or randomness: the controller and the simulator
// both drive this class.
#pragma once

#include <vector>

#include "tasks/state.h"
#include "tasks/step.h"

namespace muster::tasks {

class Broker {
 public:
  Broker(ClusterId cluster, Term term);

  // The first step, for a new cluster too. `inventory` has only the reservations that IsTaskEpoch.
  // Throws Error if the records cannot be trusted.
  [[nodiscard]] Step Recover(std::vector<Record> records, const protocol::Inventory& inventory,
                             const NodesSeen& nodes, Time now);

  // A driver may say anything at all. `now` never goes back.
  [[nodiscard]] Step Handle(const Input& input, Time now);

  [[nodiscard]] const State& state() const { return state_; }

 private:
  State state_;
};

[[nodiscard]] protocol::NodeListing ListingOf(const protocol::NodeUse& use);

}  // namespace muster::tasks
