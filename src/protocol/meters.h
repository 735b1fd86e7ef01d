// What a gateway has counted, for the operator's metrics. Counts cover the time since the last
// report, so the operator's sums do not depend on which gateways there are, or how old they are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "base/ids.h"
#include "base/time.h"
#include "protocol/wire.h"

namespace muster::protocol {

// Where the operator serves /metrics, unless it is told otherwise.
inline constexpr int kMetricsPort = 8080;

struct Latencies {
  // Ray Serve's bounds, and enough between them for percentiles that are worth drawing.
  static constexpr auto kBoundsMs = std::to_array<double>(
      {0.1, 0.2, 0.5, 1,   1.5,  2,    3,   5,   7,   10,  15,  20,  30,  50,  70,   100, 150, 200,
       300, 400, 500, 700, 1000, 1500, 2e3, 3e3, 5e3, 7e3, 1e4, 2e4, 3e4, 6e4, 12e4, 3e5, 6e5});

  void Observe(double ms);
  Latencies& operator+=(const Latencies& other);
  [[nodiscard]] std::int64_t Count() const;

  // Up to each bound and above the one before it, and then the rest.
  std::array<std::int64_t, kBoundsMs.size() + 1> counts{};
  double sum_ms = 0;
};
MUSTER_FIELDS(Latencies, counts, sum_ms)

enum class Via { kHttp, kGrpc, kHandle };
MUSTER_VALUES(Via, kHttp, kGrpc, kHandle)

// Stands for any method that is not told apart.
inline constexpr std::string_view kOtherMethod = "OTHER";
inline constexpr std::string_view kWebSocketMethod = "WS";

struct ReplyKind {
  int status = 0;  // For gRPC, HTTP's equivalent of the code.
  int grpc_code = 0;
  Via via = Via::kHttp;
  bool whole_class = false;  // `status` is a multiple of 100, and stands for its hundred.
  std::string method;

  bool operator==(const ReplyKind&) const = default;
};
MUSTER_FIELDS(ReplyKind, status, grpc_code, via, whole_class, method)

struct Replies {
  ReplyKind kind;
  Latencies latencies;  // From a request's first byte to its reply's last.
};
MUSTER_FIELDS(Replies, kind, latencies)

// One deployment's, in all clusters together.
struct DeploymentMeter {
  static constexpr std::size_t kMostKinds = 64;

  // Past kMostKinds, a new kind loses its method and all of its status but the class.
  Latencies& LatenciesOf(const ReplyKind& kind);
  // Adds the counts, but not what is so now.
  void AddCounts(const DeploymentMeter& other);

  std::string app;  // This and the next are empty for requests that found no route.
  std::string deployment;
  std::int64_t requests = 0;  // As they arrive.
  std::int64_t shed = 0;
  std::int64_t retries = 0;
  Latencies waits;  // For a replica.
  std::vector<Replies> replies;
  int queued = 0;  // Now, as is the next.
  int running = 0;
};
MUSTER_FIELDS(DeploymentMeter, app, deployment, requests, shed, retries, waits, replies, queued,
              running)

struct ReplicaMeter {
  ReplicaId replica;
  std::int64_t served = 0;
  std::int64_t failed = 0;  // With a status from 500 on, or by dying.
  Latencies latencies;
  int running = 0;  // Now.
};
MUSTER_FIELDS(ReplicaMeter, replica, served, failed, latencies, running)

// Answers ReadMeters. It leaves out what has been idle.
struct MeterReport {
  Duration span{};  // What the deployments' counts cover. It ends now.
  bool draining = false;
  int ongoing_http = 0;
  int ongoing_grpc = 0;
  std::vector<DeploymentMeter> deployments;
  std::optional<std::vector<ReplicaMeter>> replicas;  // If they were asked for.
};
MUSTER_FIELDS(MeterReport, span, draining, ongoing_http, ongoing_grpc, deployments, replicas)

}  // namespace muster::protocol
