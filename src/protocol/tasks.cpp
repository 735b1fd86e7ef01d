#include "protocol/tasks.h"

#include "protocol/wire_impl.h"

namespace muster::protocol {

MUSTER_MESSAGE(FromDriver);
MUSTER_MESSAGE(ToDriver);
MUSTER_MESSAGE(WorkerBrief);

}  // namespace muster::protocol
