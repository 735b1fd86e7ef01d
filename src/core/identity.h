// The names that follow from a gang's epoch, so that none has to be stored.
#pragma once

#include <string>

#include "core/gang.h"

namespace muster::core {

// Never the same for two replicas of a cluster, since epochs never repeat.
ReplicaId ReplicaIdOf(const ClusterId& cluster, Epoch epoch, int member);

// Eight hexadecimal digits, likewise.
std::string GangIdOf(const ClusterId& cluster, Epoch epoch);

// All that a member learns of its gang. Absent without a `gang_scheduling_config`.
// Requires: the gang's reservation is held.
std::optional<protocol::GangIdentity> GangIdentityOf(const ClusterId& cluster, const Gang& gang,
                                                     int member);

}  // namespace muster::core
