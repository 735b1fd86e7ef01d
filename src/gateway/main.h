#pragma once

namespace muster::gateway {

// `muster gateway`: reads its bootstrap and serves until SIGTERM. Returns the exit status.
int Main();

}  // namespace muster::gateway
