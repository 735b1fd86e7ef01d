// Where a controller runs: on one machine, or in a Pod.
#pragma once

#include <memory>
#include <optional>

#include "controller/driver_port.h"
#include "controller/gateway_links.h"
#include "engine/engine.h"
#include "store/store.h"

namespace muster::controller {

// Each of these throws Error if it cannot.
class Site {
 public:
  virtual ~Site() = default;

  virtual std::unique_ptr<store::Store> OpenStore() = 0;
  virtual std::unique_ptr<engine::Engine> OpenEngine(Term term,
                                                     engine::EngineHandlers handlers) = 0;
  virtual std::unique_ptr<DriverPort> OpenDriverPort(DriverPort::Handler on_input) = 0;

  // Tells `links` of the gateways, now and for as long as the result is kept.
  virtual std::shared_ptr<void> FollowGateways(GatewayLinks& links) = 0;
};

}  // namespace muster::controller
