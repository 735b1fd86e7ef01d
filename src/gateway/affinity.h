// What makes a request prefer one replica: the model that it asks for, and its session.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "gateway/head.h"
#include "protocol/gateway.h"

namespace muster::gateway {

// How long a request waits for the busy holders of its model before another replica loads it, and
// how many may wait so in one queue.
inline constexpr Duration kModelPatience = std::chrono::seconds(1);
inline constexpr std::size_t kMostPatientRequests = 64;

// Of one replica's models, the latest are remembered.
inline constexpr std::size_t kMostModels = 512;

// By how many requests a session's replica may be busier than the least busy one.
constexpr int SessionSlack(int max_ongoing_requests) {
  return std::max(2, max_ongoing_requests / 4);
}

// The CRC-32 of an id. Two that collide only share a replica.
using Fingerprint = std::uint32_t;

[[nodiscard]] Fingerprint FingerprintOf(std::string_view id);

struct Affinity {
  std::optional<Fingerprint> model;
  std::optional<Fingerprint> session;
};

[[nodiscard]] Affinity AffinityOf(const Head& request, const protocol::AppRoute& route);

// Orders the ranks for an id, the same way in every gateway. So a replica that comes or goes moves
// only the ids for which it is first.
[[nodiscard]] std::uint64_t Attraction(Fingerprint id, int rank);

// The models that a replica last said it holds, and those that it has been asked for since.
class HeldModels {
 public:
  void BeginRequest(Fingerprint model);
  void EndRequest(Fingerprint model);

  // Does nothing if the reply does not list them, as a command's does not.
  void Learn(const Head& reply);

  [[nodiscard]] bool Has(Fingerprint model) const;
  [[nodiscard]] int count() const { return static_cast<int>(models_.size()); }

 private:
  void Add(Fingerprint model);

  std::vector<Fingerprint> models_;     // The oldest first.
  std::map<Fingerprint, int> ongoing_;  // Requests, by model.
};

}  // namespace muster::gateway
