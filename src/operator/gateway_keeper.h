// Keeps the gateway running, and told of the HTTP options and the split.
#pragma once

#include <functional>
#include <optional>

#include "net/link.h"
#include "operator/child.h"
#include "operator/listeners.h"
#include "operator/service_state.h"
#include "protocol/gateway.h"

namespace muster::service {

class GatewayKeeper {
 public:
  using OnReport = std::function<void(protocol::TrafficReport)>;

  // Destroying the keeper leaves the gateway running.
  GatewayKeeper(net::Loop& loop, ServiceState& state, Listeners listeners, Console& console,
                OnReport on_report);

  // Watches `survivor`, or starts a gateway if there is none.
  void Begin(std::optional<Process> survivor);

  // Blocks until the process is gone.
  void End();

  void SetSplit(protocol::Split split);

  // For when the record's HTTP options may have changed.
  void SendOptions();

  [[nodiscard]] const net::Address& address() const { return address_; }
  [[nodiscard]] std::optional<int> pid() const { return child_.pid(); }

 private:
  Process Start();
  void Record(const ProcessId& id);
  void Dial();

  net::Loop& loop_;
  ServiceState& state_;
  Listeners listeners_;
  net::Address address_;
  OnReport on_report_;
  protocol::Split split_;
  std::optional<net::Link> link_;
  net::Timer record_retry_;
  Child child_;
};

}  // namespace muster::service
