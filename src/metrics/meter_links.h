// Reads every gateway's meters, on connections of its own.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "net/link.h"
#include "protocol/meters.h"

namespace muster::metrics {

struct GatewaySite {
  net::LinkAddress link;
  std::string node;
  std::string ip;
};

// By a name that tells them apart.
using GatewaySites = std::map<std::string, GatewaySite>;

class MeterLinks {
 public:
  struct Handlers {
    std::function<void(const std::string& gateway, const protocol::MeterReport&)> on_report;
    // It has hung up, is gone, or has not answered in time.
    std::function<void(const std::string& gateway)> on_lost;
  };

  MeterLinks(net::Loop& loop, Handlers handlers);

  void SetGateways(const GatewaySites& sites);

  // Calls back once all that are connected have reported, or after a second. A report that comes
  // later still counts.
  void Read(bool replicas, net::Callback on_done);

 private:
  struct Gateway {
    std::string ip;
    std::optional<net::Link> link;
    int unanswered = 0;
  };

  void Dial(const std::string& name, const GatewaySite& site);
  static void Ask(Gateway& gateway, bool replicas);
  void FinishIfAnswered();
  void Finish();

  net::Loop& loop_;
  Handlers handlers_;
  std::map<std::string, Gateway> gateways_;
  std::vector<net::Callback> waiting_;
  net::Timer patience_;
};

}  // namespace muster::metrics
