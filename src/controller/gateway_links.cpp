#include "controller/gateway_links.h"

#include <utility>

#include "base/overloaded.h"

namespace muster::controller {

GatewayLinks::GatewayLinks(net::Loop& loop, std::function<void(const core::Input&)> on_input)
    : loop_(loop), on_input_(std::move(on_input)), recount_(loop) {}

void GatewayLinks::Set(const core::GatewayName& name, net::LinkAddress address, bool in_service) {
  Gateway& gateway = gateways_[name];
  gateway.in_service = in_service;
  const auto* port = std::get_if<net::KeyedPort>(&address);
  // A Pod gets a new address when its sandbox is made anew.
  const bool moved =
      port != nullptr && std::exchange(gateway.address, port->address) != port->address;
  if (!gateway.link || moved) gateway.link.emplace(loop_, std::move(address), HandlersFor(name));
  RecountSoon();
}

void GatewayLinks::Remove(const core::GatewayName& name) {
  gateways_.erase(name);
  RecountSoon();
}

std::vector<core::GatewayName> GatewayLinks::Counted() const {
  std::vector<core::GatewayName> names;
  for (const auto& [name, gateway] : gateways_) {
    if (gateway.in_service || gateway.link->connected()) names.push_back(name);
  }
  return names;
}

void GatewayLinks::Send(core::SendRoutes routes) {
  if (const auto found = gateways_.find(routes.gateway); found != gateways_.end()) {
    found->second.link->Send(protocol::Encode(protocol::ToGateway(std::move(routes.update))));
  }
}

net::Link::Handlers GatewayLinks::HandlersFor(const core::GatewayName& name) {
  const auto on_connect = [this, name] {
    Recount();
    on_input_(core::GatewayConnected{name});
  };
  const auto on_message = [this, name](std::string_view text) {
    std::visit(
        Overloaded{
            [&](const protocol::RoutesConfirmed& routes) {
              on_input_(core::GatewayConfirmed{name, routes});
            },
            [&](const protocol::LoadReport& load) { on_input_(core::GatewayLoad{name, load}); },
        },
        protocol::Decode<protocol::FromGateway>(text));
  };
  return {
      .on_connect = on_connect, .on_message = on_message, .on_disconnect = [this] { Recount(); }};
}

void GatewayLinks::Recount() {
  const std::vector<core::GatewayName> counted = Counted();
  if (std::exchange(told_, counted) != counted) on_input_(core::GatewaysChanged{counted});
}

void GatewayLinks::RecountSoon() {
  recount_.After(Duration::zero(), [this] { Recount(); });
}

}  // namespace muster::controller
