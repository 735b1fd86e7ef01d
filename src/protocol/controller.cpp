#include "protocol/controller.h"

#include "protocol/wire_impl.h"

namespace muster::protocol {

MUSTER_MESSAGE(ControllerBootstrap);
MUSTER_MESSAGE(ToController);
MUSTER_MESSAGE(FromController);
MUSTER_MESSAGE(Event);

}  // namespace muster::protocol
