// What goes into the core, and what comes out.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/outbox.h"
#include "core/records.h"
#include "protocol/controller.h"
#include "protocol/engine.h"
#include "protocol/gateway.h"

namespace muster::core {

using GatewayName = std::string;

// A new connection: the gateway's table may be anything it saved.
struct GatewayConnected {
  GatewayName gateway;
};

struct GatewayConfirmed {
  GatewayName gateway;
  protocol::RoutesConfirmed routes;
};

// All the gateways that there are now. One that is left out takes no more requests.
struct GatewaysChanged {
  std::vector<GatewayName> gateways;
};

struct GatewayLoad {
  GatewayName gateway;
  protocol::LoadReport report;
};

// The time that a step asked to be woken at has come.
struct Wake {};

using Input = std::variant<protocol::Target, protocol::EngineEvent, GatewayConnected,
                           GatewayConfirmed, GatewayLoad, GatewaysChanged, Wake>;

struct Reserve {
  protocol::ReservationRequest request;
};

struct SendOrders {
  Epoch epoch = 0;
  int member = 0;
  protocol::Orders orders;
};

struct Release {
  Epoch epoch = 0;
  bool exclusive = false;  // Its ranks may have no other holder until its processes have ended.
};

struct SendRoutes {
  GatewayName gateway;
  protocol::RouteUpdate update;
};

using Command = std::variant<Reserve, SendOrders, Release, SendRoutes, protocol::Event>;

using Write = WriteOf<Record>;
using Step = StepOf<Write, Command>;
using Outbox = OutboxOf<Write, Command>;

}  // namespace muster::core
