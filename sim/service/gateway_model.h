// The gateway as it really is: the split in force, a steady load, and some long requests.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "protocol/gateway.h"

namespace muster::service::model {

struct World;

class GatewayModel {
 public:
  explicit GatewayModel(World& world) : world_(world) {}

  // In order, and late.
  void Tell(protocol::Split next, std::function<void(protocol::TrafficReport)> on_report);

  // On a cluster that the split chooses.
  void OpenStream(Duration length);

  [[nodiscard]] const protocol::Split& split() const { return split_; }
  [[nodiscard]] int ShareOf(const ClusterId& cluster) const;
  [[nodiscard]] int StreamsOn(const ClusterId& cluster) const;
  // When it first was retiring, of late. Requires: it is.
  [[nodiscard]] Time RetiringSince(const ClusterId& cluster) const { return left_at_.at(cluster); }

  int requests_per_second = 0;

 private:
  void CountReplies();
  protocol::TrafficReport Report();

  World& world_;
  protocol::Split split_;
  std::map<ClusterId, protocol::ClusterTraffic> counts_;
  std::map<ClusterId, std::multiset<Time>> stream_ends_;
  std::map<ClusterId, Time> left_at_;
  Time counted_until_;
  Time last_arrival_;
};

}  // namespace muster::service::model
