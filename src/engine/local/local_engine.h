// The engine for one machine: runners are child processes, and bookings are rows in the ledger.
#pragma once

#include <memory>

#include "engine/engine.h"
#include "net/loop.h"
#include "protocol/layout.h"

namespace muster::engine {

// Starts the muster-runner that lies beside this program. Throws Error if the ledger is missing or
// damaged, or has seen a later term. Destroying the engine leaves its runners running.
std::unique_ptr<Engine> OpenLocalEngine(net::Loop& loop, const protocol::Layout& layout,
                                        const ClusterId& cluster, Term term,
                                        EngineHandlers handlers);

}  // namespace muster::engine
