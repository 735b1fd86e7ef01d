// What a new runner is started with.
#pragma once

#include <string>

#include "engine/local/ledger.h"
#include "protocol/layout.h"

namespace muster::engine {

inline constexpr const char* kReplicaHost = "127.0.0.1";

// Runs the muster-runner that lies beside this program. It inherits `port_claim`.
SpawnOptions RunnerOptions(const protocol::Layout& layout, const BookingRecord& booking, int member,
                           int port_claim);

std::string RunnerBootstrap(const protocol::Layout& layout, const BookingRecord& booking,
                            int member, const NodeRecords& nodes);

}  // namespace muster::engine
