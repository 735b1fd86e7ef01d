#include "metrics/control_totals.h"

#include <algorithm>
#include <utility>

namespace muster::metrics {
namespace {

// A histogram's sum follows its buckets.
constexpr std::size_t kSumIndex = protocol::Timings().counts.size();

std::string KindOf(ControlTotals::Phase phase) {
  return phase == ControlTotals::Phase::kStartup ? "replica startups" : "replica shutdowns";
}

}  // namespace

void ControlTotals::Observe(const Scene& scene) {
  Advance(own_, Read(scene.tally));
  std::map<ClusterId, Source> former = std::exchange(clusters_, {});
  for (const ClusterScene& cluster : scene.clusters) {
    const ClusterId& id = cluster.overview.id;
    Source& source = clusters_[id] = std::move(former[id]);
    if (std::exchange(source.status, cluster.status) == cluster.status) continue;
    Advance(source.readings, Read(*cluster.status));
  }
  const Presence presence(scene);
  std::erase_if(totals_, [&](const auto& entry) { return !presence.Has(entry.first.deployment); });
}

std::int64_t ControlTotals::CountOf(std::string_view kind, const DeploymentKey& key) const {
  return TotalOf({key, std::string(kind)});
}

protocol::Timings ControlTotals::TimingsOf(Phase phase, const DeploymentKey& key) const {
  protocol::Timings timings{.total = Duration(TotalOf({key, KindOf(phase), kSumIndex}))};
  for (std::size_t i = 0; i < kSumIndex; ++i) timings.counts[i] = TotalOf({key, KindOf(phase), i});
  return timings;
}

ControlTotals::Readings ControlTotals::Read(const protocol::EventTally& tally) {
  Readings readings;
  for (const auto& [app, deployment, kind, count] : tally.counts) {
    readings[{{app, deployment}, kind}] = {tally.since.time_since_epoch().count(), count};
  }
  return readings;
}

ControlTotals::Readings ControlTotals::Read(const protocol::ClusterStatus& status) {
  Readings readings = Read(status.tally);
  const auto note = [&](Key key, std::int64_t count) {
    if (count > 0) readings[std::move(key)] = {status.term, count};
  };
  const auto note_timings = [&](const DeploymentKey& key, Phase phase, const auto& timings) {
    for (std::size_t i = 0; i < kSumIndex; ++i) note({key, KindOf(phase), i}, timings.counts[i]);
    note({key, KindOf(phase), kSumIndex}, timings.total.count());
  };
  note({.kind = std::string(kTaskRetries)}, status.tasks.retries_total);
  note({.kind = std::string(kActorRestarts)}, status.tasks.actor_restarts_total);
  for (const protocol::AppStatus& app : status.apps) {
    for (const protocol::DeploymentStatus& deployment : app.deployments) {
      const DeploymentKey key{app.submission.config.name, deployment.target.launch.deployment};
      note_timings(key, Phase::kStartup, deployment.startups);
      note_timings(key, Phase::kShutdown, deployment.shutdowns);
    }
  }
  return readings;
}

void ControlTotals::Advance(Readings& last, Readings now) {
  for (const auto& [key, reading] : now) {
    const Reading before = last[key];
    const bool goes_on = before.origin == reading.origin && before.count <= reading.count;
    totals_[key] += reading.count - (goes_on ? before.count : 0);
  }
  last = std::move(now);
}

std::int64_t ControlTotals::TotalOf(const Key& key) const {
  const auto found = totals_.find(key);
  return found == totals_.end() ? 0 : found->second;
}

}  // namespace muster::metrics
