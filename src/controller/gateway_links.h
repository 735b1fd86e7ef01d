// A controller's connections to the service's gateways, and which of them the core has to wait for.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/step.h"
#include "net/link.h"

namespace muster::controller {

class GatewayLinks {
 public:
  // `on_input` is never called from inside a call.
  GatewayLinks(net::Loop& loop, std::function<void(const core::Input&)> on_input);

  // `in_service` means that clients are sent to it.
  void Set(const core::GatewayName& name, net::LinkAddress address, bool in_service);
  void Remove(const core::GatewayName& name);

  // Those that may be taking requests: one that is out of service may be finishing, or about to
  // begin, but not if it cannot be reached.
  [[nodiscard]] std::vector<core::GatewayName> Counted() const;

  void Send(core::SendRoutes routes);

 private:
  struct Gateway {
    bool in_service = false;
    net::Address address;  // Empty for a local socket.
    std::optional<net::Link> link;
  };

  net::Link::Handlers HandlersFor(const core::GatewayName& name);
  void Recount();
  void RecountSoon();

  net::Loop& loop_;
  std::function<void(const core::Input&)> on_input_;
  std::map<core::GatewayName, Gateway> gateways_;
  std::optional<std::vector<core::GatewayName>> told_;
  net::Timer recount_;
};

}  // namespace muster::controller
