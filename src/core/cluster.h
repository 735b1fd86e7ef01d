// The decisions of one cluster's controller. No sockets, files, threads, clocks or randomness: the
// controller and the simulator both drive this class.
#pragma once

#include <vector>

#include "core/state.h"
#include "core/step.h"

namespace muster::core {

class Cluster {
 public:
  // A replica is stopped only once each of `gateways` has confirmed routes without it.
  Cluster(ClusterId id, Term term, const std::vector<GatewayName>& gateways);

  // The first step, for a new cluster too. Throws Error if the records cannot be trusted.
  [[nodiscard]] Step Recover(std::vector<Record> records, const protocol::Inventory& inventory,
                             Time now);

  // Inputs may be late or repeated. `now` never goes back.
  [[nodiscard]] Step Handle(const Input& input, Time now);

  [[nodiscard]] const State& state() const { return state_; }

 private:
  State state_;
};

}  // namespace muster::core
