#include "protocol/gateway.h"

#include "protocol/wire_impl.h"

namespace muster::protocol {

MUSTER_MESSAGE(GatewayBootstrap);
MUSTER_MESSAGE(ToGateway);
MUSTER_MESSAGE(FromGateway);
MUSTER_MESSAGE(TrafficReport);

}  // namespace muster::protocol
