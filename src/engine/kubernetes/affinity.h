// Our constraints on a Pod's node, as kube-scheduler takes them.
#pragma once

#include "engine/kubernetes/state.h"
#include "kube/names.h"

namespace muster::engine::pods {

// Pods with one value of it spread over nodes.
inline constexpr const char* kSpreadLabel = "muster.dev/spread";

// Adds to what a Pod's `affinity` has from its template. `labels` are all that we give the Pod.
void AddAffinity(kube::Json& affinity, const CreatePod& pod, const kube::Labels& labels);

}  // namespace muster::engine::pods
