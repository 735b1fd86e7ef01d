// Keeps one cluster's controller running.
#pragma once

#include <optional>

#include "operator/child.h"
#include "operator/service_state.h"

namespace muster::service {

// The cluster's recorded controller, if it lives.
std::optional<Process> AdoptController(const ServiceRecord& record, const ClusterId& cluster);

class ControllerKeeper {
 public:
  // Adopts the recorded controller or starts one. Destroying the keeper leaves it running.
  // Requires: the record has the cluster for as long as the keeper lives.
  ControllerKeeper(net::Loop& loop, ServiceState& state, ClusterId cluster, Console& console,
                   net::Callback on_start);

  [[nodiscard]] Child& child() { return child_; }
  [[nodiscard]] const Child& child() const { return child_; }

 private:
  Process Start();

  ServiceState& state_;
  ClusterId cluster_;
  net::Callback on_start_;
  Child child_;
};

}  // namespace muster::service
