// Keeps one cluster's controller running, and remembers what it last said.
#pragma once

#include <optional>
#include <string>

#include "operator/child.h"
#include "operator/controller_link.h"
#include "operator/service_state.h"
#include "operator/service_status.h"

namespace muster::service {

// The cluster's recorded controller, if it lives.
std::optional<Process> AdoptController(const ServiceRecord& record, const ClusterId& cluster);

class ControllerKeeper {
 public:
  // Adopts the recorded controller or starts one. Destroying the keeper leaves it running.
  // Requires: the record has the cluster for as long as the keeper lives.
  ControllerKeeper(net::Loop& loop, ServiceState& state, ClusterId cluster, Console& console,
                   net::Callback on_change);

  [[nodiscard]] ControllerLink& link() { return link_; }
  [[nodiscard]] Child& child() { return child_; }

  // Reflects a status request by the time that is answered.
  [[nodiscard]] ControllerReport report() const;

 private:
  Process Start();
  void Note(const protocol::StatusReply& reply);
  [[nodiscard]] std::string ErrorOf(const protocol::StatusReply& reply) const;

  ServiceState& state_;
  ClusterId cluster_;
  Console& console_;
  ControllerReport report_;
  ControllerLink link_;
  Child child_;
};

}  // namespace muster::service
