// How the dispatcher, which does no I/O and reads no clock, reaches the rest of the gateway.
#pragma once

#include <functional>
#include <memory>

#include "base/ids.h"
#include "base/time.h"
#include "gateway/balancer.h"
#include "gateway/meters.h"
#include "protocol/gateway.h"

namespace muster::gateway {

// None may call the dispatcher.
struct Hooks {
  Balancer::OnRetired on_retired = [](const Replica&) {};
  // A replica of that cluster, out of the table, has ended its last request.
  std::function<void(const ClusterId&)> on_drained = [](const ClusterId&) {};
  std::function<void(const ClusterId&, const protocol::LoadReport&)> on_load =
      [](const ClusterId&, const protocol::LoadReport&) {};
  // Asks for a call of Dispatcher::Wake at that time, instead of any asked for before.
  std::function<void(Time)> wake_at = [](Time) {};
  std::function<SharedMeter(const protocol::AppRoute&)> meter_of = [](const protocol::AppRoute&) {
    return std::make_shared<protocol::DeploymentMeter>();
  };
};

}  // namespace muster::gateway
