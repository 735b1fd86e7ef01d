#include "protocol/policy.h"

#include "protocol/wire_impl.h"

namespace muster::protocol {

MUSTER_MESSAGE(ScalingQuestion);
MUSTER_MESSAGE(ScalingAnswer);

}  // namespace muster::protocol
