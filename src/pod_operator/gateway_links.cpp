#include "pod_operator/gateway_links.h"

#include <algorithm>
#include <utility>

#include "kube/names.h"
#include "protocol/pod.h"

namespace muster::service {

GatewayLinks::GatewayLinks(net::Loop& loop, std::string key, OnReport on_report)
    : loop_(loop), key_(std::move(key)), on_report_(std::move(on_report)), look_(loop) {}

void GatewayLinks::SetPods(const PodsByName& pods) {
  std::erase_if(gateways_, [&](const auto& known) {
    const auto pod = pods.find(known.first);
    return pod == pods.end() || pod->second.address != known.second.pod.address;
  });
  for (const auto& [name, pod] : pods) {
    if (pod.role != kube::role::kGateway || pod.address.empty()) continue;
    Gateway& gateway = gateways_[name];
    gateway.pod = pod;
    if (!gateway.link) Dial(name, gateway);
  }
  ReportIfComplete();
}

void GatewayLinks::Send(protocol::GatewayOptions options) {
  round_.Begin(options.split);
  options_ = std::move(options);
  for (auto& [name, gateway] : gateways_) Tell(gateway);
  look_.After(Duration::zero(), [this] { ReportIfComplete(); });  // There may be none to answer.
}

metrics::GatewaySites GatewayLinks::Sites() const {
  metrics::GatewaySites sites;
  for (const auto& [name, gateway] : gateways_) {
    sites[name] = {PortOf(name, gateway.pod), gateway.pod.node, gateway.pod.address};
  }
  return sites;
}

int GatewayLinks::CountReady() const {
  return static_cast<int>(std::ranges::count_if(gateways_, [](const auto& known) {
    return known.second.pod.ready && !known.second.pod.terminating;
  }));
}

net::KeyedPort GatewayLinks::PortOf(const std::string& name, const PodSighting& pod) const {
  return {{pod.address, protocol::pod::kLinkPort}, name, key_};
}

void GatewayLinks::Dial(const std::string& name, Gateway& gateway) {
  const auto on_message = [this, name](std::string_view text) {
    round_.Note(name, protocol::Decode<protocol::TrafficReport>(text));
    ReportIfComplete();
  };
  gateway.link.emplace(loop_, PortOf(name, gateway.pod),
                       net::Link::Handlers{.on_connect = [this, &gateway] { Tell(gateway); },
                                           .on_message = on_message,
                                           .on_disconnect = [this] { ReportIfComplete(); }});
}

void GatewayLinks::Tell(Gateway& gateway) {
  if (options_) gateway.link->Send(protocol::Encode(protocol::ToGateway(*options_)));
}

// One that starts turns ready only after it has been told. One that stops is not ready, but
// finishes its requests.
void GatewayLinks::ReportIfComplete() {
  std::set<std::string> live;
  for (const auto& [name, gateway] : gateways_) {
    if (gateway.pod.terminating ? gateway.link->connected() : gateway.pod.ready) live.insert(name);
  }
  if (auto report = round_.Conclude(live)) on_report_(std::move(*report));
}

}  // namespace muster::service
