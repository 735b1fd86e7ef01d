#include "protocol/runner.h"

#include "protocol/pod.h"
#include "protocol/wire_impl.h"

namespace muster::protocol {

MUSTER_MESSAGE(RunnerBootstrap);
MUSTER_MESSAGE(Orders);
MUSTER_MESSAGE(Report);
MUSTER_MESSAGE(LogLabel);
MUSTER_MESSAGE(LogExit);

MUSTER_MESSAGE(PodRunnerBootstrap);
MUSTER_MESSAGE(PodGatewayBootstrap);
MUSTER_MESSAGE(PodControllerBootstrap);
MUSTER_MESSAGE(ToRunner);
MUSTER_MESSAGE(FromRunner);

}  // namespace muster::protocol
