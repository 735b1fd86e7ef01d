#include "metrics/meter_links.h"

#include <algorithm>
#include <utility>

#include "protocol/gateway.h"

namespace muster::metrics {
namespace {

constexpr Duration kMeterPatience = std::chrono::seconds(1);

// A gateway that hangs is given no backlog.
constexpr int kMostUnanswered = 3;

}  // namespace

MeterLinks::MeterLinks(net::Loop& loop, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)), patience_(loop) {}

void MeterLinks::SetGateways(const GatewaySites& sites) {
  std::erase_if(gateways_, [&](const auto& known) {
    const auto site = sites.find(known.first);
    const bool gone = site == sites.end() || site->second.ip != known.second.ip;
    if (gone) handlers_.on_lost(known.first);
    return gone;
  });
  for (const auto& [name, site] : sites) {
    if (!gateways_.contains(name)) Dial(name, site);
  }
}

void MeterLinks::Read(bool replicas, net::Callback on_done) {
  for (auto& [name, gateway] : gateways_) Ask(gateway, replicas);
  waiting_.push_back(std::move(on_done));
  patience_.After(kMeterPatience, [this] { Finish(); });
  FinishIfAnswered();
}

void MeterLinks::Dial(const std::string& name, const GatewaySite& site) {
  Gateway& gateway = gateways_[name];
  gateway.ip = site.ip;
  const auto on_message = [this, name, &gateway](std::string_view text) {
    handlers_.on_report(name, protocol::Decode<protocol::MeterReport>(text));
    --gateway.unanswered;
    FinishIfAnswered();
  };
  const auto on_disconnect = [this, name, &gateway] {
    handlers_.on_lost(name);
    gateway.unanswered = 0;
    FinishIfAnswered();
  };
  // What it counted while no operator listened is then kept out of the first step.
  const auto on_connect = [&gateway] { Ask(gateway, /*replicas=*/false); };
  gateway.link.emplace(loop_, site.link,
                       net::Link::Handlers{on_connect, on_message, on_disconnect});
}

void MeterLinks::Ask(Gateway& gateway, bool replicas) {
  if (!gateway.link->connected() || gateway.unanswered >= kMostUnanswered) return;
  ++gateway.unanswered;
  gateway.link->Send(protocol::Encode(protocol::ToGateway(protocol::ReadMeters{replicas})));
}

// From the timer, since those who wait may remove the link that has called.
void MeterLinks::FinishIfAnswered() {
  const auto owes = [](const auto& entry) { return entry.second.unanswered > 0; };
  if (waiting_.empty() || std::ranges::any_of(gateways_, owes)) return;
  patience_.After(Duration::zero(), [this] { Finish(); });
}

void MeterLinks::Finish() {
  for (const auto& [name, gateway] : gateways_) {
    if (gateway.unanswered > 0) handlers_.on_lost(name);
  }
  for (const net::Callback& on_done : std::exchange(waiting_, {})) on_done();
}

}  // namespace muster::metrics
