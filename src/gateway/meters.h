// Counts requests by deployment until the operator reads them. Whoever counts holds a pointer to
// its meter, so a request costs no lookup by name.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "gateway/head.h"
#include "protocol/gateway.h"
#include "protocol/meters.h"

namespace muster::gateway {

using SharedMeter = std::shared_ptr<protocol::DeploymentMeter>;

// The kind of an HTTP reply or a handle call's. Only the standard methods are told apart.
[[nodiscard]] protocol::ReplyKind KindOfReply(const Head& request, int status, bool is_call);

class Meters {
 public:
  explicit Meters(Time now) : read_at_(now) {}

  // Clusters share a deployment's meter. It is kept for as long as anything points to it.
  [[nodiscard]] SharedMeter Of(const protocol::AppRoute& route);

  // `meter` is null for a request that found no route.
  void CountReply(const SharedMeter& meter, const protocol::ReplyKind& kind,
                  std::chrono::nanoseconds took);

  // Moves the counts into `report`, and starts again from zero.
  void Take(protocol::MeterReport& report, Time now);

 private:
  std::map<std::pair<std::string, std::string>, SharedMeter> meters_;
  protocol::DeploymentMeter unrouted_;
  Time read_at_;
};

}  // namespace muster::gateway
