// The deployments that a simulated application is composed of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"

namespace muster::sim {

inline constexpr std::string_view kIngressName = "Model";

// "A" has two replicas, and "B" scales to zero.
// clang-format off
BOOST_DEFINE_ENUM_CLASS(Pipeline,
    kAlone,
    kToA,        // Model calls A.
    kToAToB,     // Model calls A, which calls B.
    kToBToA,
    kToBoth,     // Model calls both, and A calls B too.
    kToC,
    kCount)
// clang-format on

struct Stage {
  std::string name;
  std::vector<std::string> callees;
};

// The ingress first.
std::vector<Stage> StagesOf(Pipeline pipeline);

// How many replicas a stage other than the ingress has while nothing calls it.
int IdleReplicasOf(std::string_view stage);

// What importing it reports.
std::string DescriptionOf(Pipeline pipeline);

}  // namespace muster::sim
