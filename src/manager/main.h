// `muster kube-manager`: the installed operator.
#pragma once

namespace muster::manager {

// Returns after SIGTERM. Throws Error outside the Pod that `muster kube install` describes.
void Main(bool single_namespace);

}  // namespace muster::manager
