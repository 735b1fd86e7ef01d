// Dials every gateway's Pod, and keeps each told of the options and the split.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "metrics/meter_links.h"
#include "net/link.h"
#include "pod_operator/pod_sighting.h"
#include "pod_operator/traffic_round.h"

namespace muster::service {

class GatewayLinks {
 public:
  using OnReport = std::function<void(protocol::TrafficReport)>;

  GatewayLinks(net::Loop& loop, std::string key, OnReport on_report);

  // All of the service's.
  void SetPods(const PodsByName& pods);

  // Is answered by one report, once every gateway that may have requests has them in force.
  void Send(protocol::GatewayOptions options);

  [[nodiscard]] metrics::GatewaySites Sites() const;

  // How many are behind the Services.
  [[nodiscard]] int CountReady() const;

 private:
  struct Gateway {
    PodSighting pod;
    std::optional<net::Link> link;
  };

  [[nodiscard]] net::KeyedPort PortOf(const std::string& name, const PodSighting& pod) const;
  void Dial(const std::string& name, Gateway& gateway);
  void Tell(Gateway& gateway);
  void ReportIfComplete();

  net::Loop& loop_;
  std::string key_;
  OnReport on_report_;
  std::optional<protocol::GatewayOptions> options_;
  TrafficRound round_;
  std::map<std::string, Gateway> gateways_;
  net::Timer look_;
};

}  // namespace muster::service
