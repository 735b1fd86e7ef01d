#pragma once

namespace muster::gateway {

// Each reads its bootstrap, serves until SIGTERM, and returns the exit status.

// `muster gateway`, the only one of its service, which stops at once.
int Main();

// `muster pod-gateway`, one of several, which drains first.
int PodMain();

}  // namespace muster::gateway
