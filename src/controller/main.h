#pragma once

namespace muster::controller {

// `muster controller`: reads its bootstrap and runs until it is killed. Returns the exit status.
int Main();

}  // namespace muster::controller
