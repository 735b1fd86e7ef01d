// Carries on the counts that controllers keep, which start again with each controller and end with
// their cluster.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "metrics/scene.h"

namespace muster::metrics {

class ControlTotals {
 public:
  // These are counted beside the kinds of events.
  static constexpr std::string_view kTaskRetries = "task retries";
  static constexpr std::string_view kActorRestarts = "actor restarts";

  enum class Phase { kStartup, kShutdown };

  // Adds what has been counted since the last scene, and drops the deployments that are gone.
  void Observe(const Scene& scene);

  // With no `key`, of what concerns no deployment.
  [[nodiscard]] std::int64_t CountOf(std::string_view kind, const DeploymentKey& key = {}) const;
  [[nodiscard]] protocol::Timings TimingsOf(Phase phase, const DeploymentKey& key) const;

 private:
  struct Key {
    DeploymentKey deployment;
    std::string kind;
    std::size_t index = 0;  // Within a histogram.

    auto operator<=>(const Key&) const = default;
  };

  struct Reading {
    std::int64_t origin = 0;  // With another, the count has started again.
    std::int64_t count = 0;
  };

  using Readings = std::map<Key, Reading>;

  struct Source {
    std::shared_ptr<const protocol::ClusterStatus> status;
    Readings readings;
  };

  static Readings Read(const protocol::EventTally& tally);
  static Readings Read(const protocol::ClusterStatus& status);
  void Advance(Readings& last, Readings now);
  [[nodiscard]] std::int64_t TotalOf(const Key& key) const;

  std::map<ClusterId, Source> clusters_;
  Readings own_;
  std::map<Key, std::int64_t> totals_;
};

}  // namespace muster::metrics
