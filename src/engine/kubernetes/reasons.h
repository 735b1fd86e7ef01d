// Why a reservation waits, in the words of our status.
#pragma once

#include <string>
#include <string_view>

#include "engine/kubernetes/plan.h"

namespace muster::engine::pods {

// "needs 1 CPU and 1 GPU for each of 2 Pods".
std::string NeedOf(const Plan& plan);

// From kube-scheduler's message: "2 nodes have too little free cpu, 1 node is draining".
std::string InPlainWords(std::string_view unschedulable);

// Whether any node was ruled out for having too little of `resource`.
bool FindsShort(std::string_view unschedulable, const std::string& resource);

// Whether any node was ruled out only for what other Pods have taken.
bool BlamesOtherPods(std::string_view unschedulable);

}  // namespace muster::engine::pods
