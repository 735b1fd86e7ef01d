// The gateway's bounds. docs/gateway.md states each of them.
#pragma once

#include <chrono>
#include <cstddef>

#include "base/time.h"

namespace muster::gateway {

// Also bounds a chunk's size line, and the trailers.
inline constexpr std::size_t kMaxHeadBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMaxHeaders = 256;

// An application's queue, when max_queued_requests is -1.
inline constexpr std::size_t kDefaultMaxQueued = 10'000;

// A body up to this size is kept until the reply begins, so that it can be sent again.
inline constexpr std::size_t kReplayBytes = std::size_t{64} << 10;
// How often a request that is safe to repeat is sent again after its replica died.
inline constexpr int kMaxResends = 2;
// A crash is seen before the table changes. A replica that dies this long after it left the table
// was stopped with its requests overdue, and one that wedged it would wedge the next.
inline constexpr Duration kStoppedOnPurposeAfter{500};

// One read. A side is no longer read once the other has kBacklogBytes waiting to be written.
inline constexpr std::size_t kReadBytes = std::size_t{64} << 10;
inline constexpr std::size_t kBacklogBytes = std::size_t{16} << 10;
// What passes at once of a large body that need not be read.
inline constexpr std::size_t kPassedBytes = std::size_t{256} << 10;

// Calls at once on one gRPC connection, and how much each may send that no replica has taken yet.
inline constexpr std::size_t kMaxGrpcStreams = 1000;
inline constexpr std::size_t kGrpcWindowBytes = std::size_t{128} << 10;
// For the metadata of all its calls together. HPACK lets one byte stand for thousands.
inline constexpr std::size_t kGrpcConnectionMetadataBytes = std::size_t{8} << 20;

// A replica that fails to take a request is avoided, for twice as long each time in a row.
inline constexpr Duration kFirstAvoidance{2};
inline constexpr Duration kLongestAvoidance{250};

inline constexpr Duration kHeadTimeout = std::chrono::seconds(30);
// For a client that neither sends the rest of its body nor reads its reply.
inline constexpr Duration kStallTimeout = std::chrono::seconds(300);
// For a client that still sends after it was answered.
inline constexpr Duration kLingerTimeout = std::chrono::seconds(30);
// How often a connection in use is checked for a silent machine, and so how long connecting may
// take.
inline constexpr Duration kContactPeriod = std::chrono::seconds(1);
// How often a replica whose machine is silent is dialled, with no request at stake.
inline constexpr Duration kScoutPeriod{500};
// A replica that keeps a new connection this long is alive.
inline constexpr Duration kProbeTimeout = std::chrono::seconds(1);
inline constexpr Duration kPoolTimeout = std::chrono::seconds(30);

}  // namespace muster::gateway
