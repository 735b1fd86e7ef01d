// What a new runner is started with.
#pragma once

#include <string>
#include <vector>

#include "engine/local/ledger.h"
#include "protocol/layout.h"

namespace muster::engine {

inline constexpr const char* kReplicaHost = "127.0.0.1";

// Runs the muster-runner that lies beside this program. It inherits the claim on its port, and
// the first member also that on the rendezvous port. `port_claims` are for the booking's Ports().
SpawnOptions RunnerOptions(const protocol::Layout& layout, const BookingRecord& booking, int member,
                           const std::vector<Fd>& port_claims);

std::string RunnerBootstrap(const protocol::Layout& layout, const BookingRecord& booking,
                            int member, const NodeRecords& nodes);

}  // namespace muster::engine
