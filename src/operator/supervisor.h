// Runs the gateway and the controller, and keeps them told of what the record says.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "operator/child.h"
#include "operator/controller_link.h"
#include "operator/listeners.h"
#include "operator/refusal.h"
#include "operator/service_state.h"
#include "operator/service_status.h"

namespace muster::service {

using StatusOrRefusal = std::variant<ServiceStatus, Refusal>;

class Supervisor {
 public:
  // Adopts `gateway` and the recorded controller, and starts whichever is missing. Destroying the
  // supervisor leaves them running. Requires: the record has a cluster.
  Supervisor(net::Loop& loop, ServiceState& state, Listeners listeners,
             std::optional<Process> gateway, Console& console, net::Callback on_status_change);

  [[nodiscard]] const ClusterId& cluster() const { return cluster_; }
  [[nodiscard]] const net::Address& http_address() const { return http_address_; }

  // Tells both processes what the record says now.
  void Publish();

  // Has the controller delete every application, whatever the record says.
  void PublishNothing(std::int64_t revision);

  // Has the controller stop every replica, and remember all that it needs to bring them back.
  void PublishSuspension(std::int64_t revision);

  void NodesChanged() { controller_link_.NodesChanged(); }
  void RequestStatus(std::function<void(StatusOrRefusal)> on_status);

  // These block until the process is gone.
  void KillController();
  void StopGateway();

 private:
  Process StartGateway();
  Process StartController();
  [[nodiscard]] SpawnOptions OptionsFor(const std::string& role) const;
  void RecordGateway(const ProcessId& id);
  void DialGateway();
  void SendGatewayOptions();
  [[nodiscard]] Refusal NoStatus(const std::string& cause) const;

  net::Loop& loop_;
  ServiceState& state_;
  ClusterId cluster_;
  Listeners listeners_;
  net::Address http_address_;
  ControllerLink controller_link_;
  std::optional<net::Link> gateway_link_;
  net::Timer record_retry_;
  Child gateway_;
  Child controller_;
};

}  // namespace muster::service
