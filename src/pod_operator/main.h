// `muster pod-operator`: the operator of one MusterService, in a Pod.
#pragma once

namespace muster::service {

// Returns the exit status once it is told to stop. Throws Error outside such a Pod.
int PodOperatorMain();

}  // namespace muster::service
