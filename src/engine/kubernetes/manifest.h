// A replica's or a worker's Pod, made from its worker group's template.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/kubernetes/state.h"
#include "kube/names.h"
#include "protocol/pod.h"

namespace muster::engine::pods {

// The names of the ConfigMaps that hold each digest, in order.
using Chunks = std::map<std::string, std::vector<std::string>>;

// Throws Error if the template is no Pod's.
kube::Json ManifestOf(const CreatePod& pod, const protocol::PodControllerBootstrap& site,
                      const kube::Owner& owner, const Chunks& chunks);

}  // namespace muster::engine::pods
