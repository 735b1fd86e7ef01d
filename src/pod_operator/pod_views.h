// From Kubernetes' nodes, logs and events to the public shapes of operator/api_types.h. Does no
// I/O.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "operator/api_types.h"
#include "operator/log_query.h"
#include "pod_operator/pod_sighting.h"

namespace muster::service {

inline constexpr std::size_t kMaxPodLogBytes = std::size_t{1} << 20;

// In place of the cursor of a log's end, which only reading the log would tell.
inline constexpr const char* kUnknownLogEnd = "unknown";

// What is used counts the service's replicas alone.
api::Node NodeViewOf(const kube::Json& node, const PodsByName& pods);

// `stamped` is a Pod's log with timestamps, which may have been cut if it has kMaxPodLogBytes.
// About that much is returned at most. A cursor is the timestamp of the last line that was read, or
// empty.
api::LogText LogTextAfter(const std::string& cursor, std::string_view stamped);

// The cursor of the end of `stamped`.
std::string LastStampOf(std::string_view stamped);

// Whether the API server would take the cursor for a time.
bool IsTimestamp(const std::string& cursor);

std::string LastLinesOf(std::string_view text, std::size_t count);

// Those of `events` that `query` wants. The cursor goes by their times, so another operator that
// hears the same events again takes it too.
api::Events SelectEvents(const std::deque<api::Event>& events, const LogQuery& query);

}  // namespace muster::service
