// From Kubernetes' nodes and logs to the public shapes of operator/api_types.h. Does no I/O.
#pragma once

#include <string>
#include <string_view>

#include "operator/api_types.h"
#include "pod_operator/pod_sighting.h"

namespace muster::service {

inline constexpr std::size_t kMaxPodLogBytes = std::size_t{1} << 20;

// What is used counts the service's replicas alone.
api::Node NodeViewOf(const kube::Json& node, const PodsByName& pods);

// `stamped` is a Pod's log with timestamps, cut at kMaxPodLogBytes. A cursor is the timestamp of
// the last line that was read, or empty.
api::LogText LogTextAfter(const std::string& cursor, std::string_view stamped);

}  // namespace muster::service
