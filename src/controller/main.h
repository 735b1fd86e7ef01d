#pragma once

namespace muster::controller {

// `muster controller`, which the operator starts with a ControllerBootstrap.
int Main();

// `muster pod-controller`, which finds a PodControllerBootstrap in its environment.
int PodMain();

}  // namespace muster::controller
