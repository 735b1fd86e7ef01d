#include "service/turn.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "service/targets.h"

namespace muster::service {

bool Situation::Current(const ClusterRecord& cluster) const {
  const Watch& watch = memory.Of(cluster);
  return watch.up_to_date && !watch.fault && watch.told->revision == stored.revision &&
         watch.told->capacity == cluster.capacity && watch.told->loads == cluster.loads &&
         watch.seen->revision == RevisionOf(stored, cluster) &&
         watch.seen->capacity == CapacityOf(stored, cluster);
}

bool Situation::Settled(const ClusterRecord& cluster) const {
  return Current(cluster) && !memory.Of(cluster).AnyApp([](const AppSighting& app) {
    return app.state != protocol::AppState::kRunning;
  });
}

bool Situation::Ready(const ClusterRecord& cluster) const {
  return Settled(cluster) && !memory.Of(cluster).seen->apps.empty();
}

bool Situation::WaitsForRoom(const ClusterRecord& cluster) const {
  return Current(cluster) && memory.Of(cluster).AnyApp(&AppSighting::waits_for_room);
}

bool Situation::SplitConfirmed() const {
  return memory.report && memory.report->split == SplitOf(fleet);
}

bool Situation::Crowded() const {
  return std::ranges::count_if(fleet.clusters, &ClusterRecord::Leaving) >= kMaxLeaving;
}

Turn::Turn(const ServiceRecord& stored, const Memory& memory, Time now,
           const std::function<ClusterId()>& new_id)
    : fleet(stored.fleet), is{stored, fleet, memory, now}, new_id_(new_id) {}

bool Turn::Reached(Time time) {
  if (is.now >= time) return true;
  wake_at = std::min(wake_at.value_or(time), time);
  return false;
}

void Turn::Announce(Severity severity, std::string kind, std::string message) {
  events.push_back({.time = is.now,
                    .severity = severity,
                    .kind = std::move(kind),
                    .message = std::move(message)});
}

void Turn::NoteSwitch(SwitchKind kind, ClusterId from, ClusterId to, std::string reason) {
  if (fleet.switches.size() >= kMaxSwitches) fleet.switches.erase(fleet.switches.begin());
  fleet.switches.push_back({is.now, kind, std::move(from), std::move(to), std::move(reason)});
}

const ClusterRecord& Turn::Add(ClusterRecord cluster) {
  cluster.id = new_id_();
  cluster.created_at = is.now;
  return fleet.clusters.emplace_back(std::move(cluster));
}

void Turn::Retire(ClusterRecord& cluster, Retirement retirement) {
  if (cluster.role == Role::kPending) {
    fleet.pending_percent = 0;
    fleet.traffic_moved_at.reset();
  }
  if (!cluster.kept) cluster.kept = WorkloadOf(is.stored);
  cluster.role = Role::kRetiring;
  cluster.evidence = {};
  cluster.retirement = retirement;
  cluster.retirement.since = is.now;
}

void Turn::Promote(SwitchKind kind, bool keep_standby) {
  ClusterRecord& pending = *fleet.Find(Role::kPending);
  ClusterRecord& active = *fleet.Find(Role::kActive);
  for (ClusterRecord& cluster : fleet.clusters) cluster.retirement.standby = false;
  Retire(active, {.lingers = true, .standby = keep_standby});
  pending.role = Role::kActive;
  pending.loads.clear();
  fleet.pending_percent = 0;
  fleet.traffic_moved_at.reset();
  NoteSwitch(kind, active.id, pending.id, pending.reason);
  Announce(
      Severity::kInfo, "cluster_switched",
      fmt::format("Cluster {} has taken over from {}: {}.", pending.id, active.id, pending.reason));
}

void Turn::DropPending(const std::string& reason) {
  ClusterRecord& pending = *fleet.Find(Role::kPending);
  ClusterRecord& active = *fleet.Find(Role::kActive);
  if (fleet.traffic_moved_at) NoteSwitch(SwitchKind::kRollback, pending.id, active.id, reason);
  active.capacity = 100;
  Retire(pending, {});
  Announce(
      Severity::kInfo, "cluster_dropped",
      fmt::format("Dropping cluster {}, and staying with {}: {}.", pending.id, active.id, reason));
}

std::string InSeconds(Duration duration) { return fmt::format("{} s", ToSeconds(duration)); }

}  // namespace muster::service
