#include "protocol/runner.h"

#include "protocol/wire_impl.h"

namespace muster::protocol {

MUSTER_MESSAGE(RunnerBootstrap);
MUSTER_MESSAGE(Orders);
MUSTER_MESSAGE(Report);
MUSTER_MESSAGE(LogLabel);

}  // namespace muster::protocol
