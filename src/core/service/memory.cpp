#include "service/memory.h"

#include <utility>

namespace muster::service {
namespace {

// A reply that took longer may have waited for an operator that was frozen.
constexpr Duration kLongestCountedReply{250};

bool Serves(const protocol::ReplicaStatus& replica) {
  return replica.state != protocol::ReplicaState::kStarting &&
         replica.state != protocol::ReplicaState::kStopping;
}

void NoteReplicas(const protocol::AppStatus& app, AppSighting& entry, Sighting& sighting) {
  for (const protocol::DeploymentStatus& deployment : app.deployments) {
    sighting.grace = std::max(sighting.grace.value_or(Duration::zero()),
                              deployment.target.tuning.graceful_shutdown_timeout);
    const bool ingress = &deployment == &app.deployments.front();
    for (const protocol::ReplicaStatus& replica : deployment.replicas) {
      sighting.has_replicas = true;
      if (ingress && Serves(replica)) entry.serves = true;
      // A failing deployment may keep its surplus for good, to stand in for what fails.
      if (!entry.Failing() && !replica.node.empty() && replica.rank >= deployment.target_replicas) {
        sighting.shrinks = true;
      }
    }
  }
}

void NoteAutoscaled(const protocol::AppStatus& app, Sighting& sighting) {
  for (const protocol::DeploymentStatus& deployment : app.deployments) {
    if (!deployment.target.policy.autoscaling || deployment.target_replicas == 0) continue;
    const int serving = static_cast<int>(std::ranges::count_if(deployment.replicas, Serves));
    sighting.autoscaled.push_back({app.submission.config.name, deployment.target.launch.deployment,
                                   std::clamp(serving, 1, deployment.target_replicas)});
  }
}

Sighting SightingOf(const protocol::ClusterStatus& status) {
  Sighting sighting{
      .revision = status.revision, .capacity = status.capacity, .code_in_use = status.code_in_use};
  for (const protocol::AppStatus& app : status.apps) {
    AppSighting& entry = sighting.apps[app.submission.config.name];
    entry = {app.state, app.waits_for_room, app.message};
    NoteReplicas(app, entry, sighting);
    NoteAutoscaled(app, sighting);
  }
  const auto worst = std::ranges::find_if(status.concerns, [&](const protocol::Concern& concern) {
    const auto app = sighting.apps.find(concern.app);
    return app != sighting.apps.end() && app->second.state != protocol::AppState::kRunning;
  });
  if (worst != status.concerns.end()) sighting.worst = *worst;
  return sighting;
}

// Only the time between two statuses in a row counts, and any state that is not failing resets.
std::map<std::string, Duration> AppEvidence(const Watch& watch, const Sighting& next, Time now) {
  std::map<std::string, Duration> evidence;
  for (const auto& [name, app] : next.apps) {
    if (!app.Failing()) continue;
    Duration& total = evidence[name];
    if (watch.evidence.apps.contains(name)) total = watch.evidence.apps.at(name);
    const bool was_ill = watch.seen && !watch.fault && watch.seen->apps.contains(name) &&
                         watch.seen->apps.at(name).Ill();
    const Time asked_at = watch.asked_at.value_or(now);
    const Time until = app.Ill() ? std::min(now, asked_at + kLongestCountedReply) : asked_at;
    if (was_ill) total += until - *watch.replied_at;
  }
  return evidence;
}

}  // namespace

const Watch& Memory::Of(const ClusterRecord& cluster) const {
  static const Watch kUnwatched;
  const auto found = watches.find(cluster.id);
  return found == watches.end() ? kUnwatched : found->second;
}

void Memory::Track(const Fleet& fleet) {
  std::erase_if(watches, [&](const auto& watch) { return fleet.Find(watch.first) == nullptr; });
  for (const ClusterRecord& cluster : fleet.clusters) {
    if (!watches.contains(cluster.id)) watches[cluster.id].evidence = cluster.evidence;
  }
}

void Memory::DiscountLateness(Time now) {
  if (!wake_at || now <= *wake_at) return;
  for (auto& [id, watch] : watches) {
    for (auto* time :
         {&watch.asked_at, &watch.replied_at, &watch.silent_since, &watch.well_since}) {
      if (*time) **time += now - *wake_at;
    }
  }
}

void Memory::Note(const ClusterId& cluster, const protocol::StatusReply& reply, Time now) {
  const auto found = watches.find(cluster);
  if (found == watches.end() || (!found->second.asked_at && !reply.status)) return;
  Watch& watch = found->second;
  if (reply.status) {
    Sighting sighting = SightingOf(*reply.status);
    watch.evidence = {.apps = AppEvidence(watch, sighting, now)};
    watch.seen = std::move(sighting);
    watch.fault.reset();
    watch.silent_since.reset();
  } else {
    watch.fault = reply.error.empty() ? "it does not answer" : reply.error;
    watch.broken = !reply.error.empty();
  }
  if (watch.fault || watch.AnyApp(&AppSighting::Failing)) {
    watch.well_since.reset();
  } else if (!watch.well_since) {
    watch.well_since = now;
  }
  watch.asked_at.reset();
  watch.replied_at = now;
  watch.up_to_date = !watch.told_since_asked;
}

void Memory::Note(const protocol::TrafficReport& traffic, Time now) {
  for (const protocol::ClusterTraffic& cluster : traffic.clusters) {
    const auto found = watches.find(cluster.cluster);
    if (found == watches.end()) continue;
    found->second.recent.replies += static_cast<double>(cluster.replies);
    found->second.recent.server_errors += static_cast<double>(cluster.server_errors);
  }
  if (traffic.split != split) {
    report.reset();
    return;
  }
  report = traffic;
  reported_at = now;
  split_asked = false;
}

}  // namespace muster::service
