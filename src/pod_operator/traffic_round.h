// Makes one TrafficReport of those of several gateways. Does no I/O.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "protocol/gateway.h"

namespace muster::service {

class TrafficRound {
 public:
  // Every gateway is asked anew, and has to confirm `split`.
  void Begin(protocol::Split split);

  void Note(const std::string& gateway, const protocol::TrafficReport& report);

  // Once for each Begin: the sum, as soon as all of `live` have confirmed. No reply is ever counted
  // twice or lost, whenever and by whom it was reported.
  [[nodiscard]] std::optional<protocol::TrafficReport> Conclude(const std::set<std::string>& live);

 private:
  std::optional<protocol::Split> asked_;
  std::map<std::string, protocol::TrafficReport> confirmations_;
  std::map<ClusterId, protocol::ClusterTraffic> unreported_;
};

}  // namespace muster::service
