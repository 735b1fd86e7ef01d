#include "servicesim/referee.h"

#include <algorithm>
#include <utility>

#include "servicesim/world.h"

namespace muster::service::model {
namespace {

using sim::Expect;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// What an operator sees is late by up to a few messages' delay.
constexpr Duration kSlack = 2s;
constexpr Duration kLongestStarvation = 10s;
constexpr std::size_t kMostClusters = 4;

}  // namespace

void Referee::RunClocks() {
  const Duration passed = world_.universe.now() - std::exchange(looked_at_, world_.universe.now());
  const auto run = [&](Clock& clock) { clock.elapsed += clock.runs ? passed : 0s; };
  run(starvation_);
  for (auto& [id, clocks] : clocks_) {
    run(clocks.controller);
    for (auto& [app, clock] : clocks.apps) run(clock);
  }
}

// Whether requests wait for a cluster that is down, though the other one is ready. An active
// cluster that is down keeps what the pending one has no capacity for yet.
bool Referee::Starved() {
  const protocol::Split& split = world_.gateway.split();
  const ClusterModel* active = world_.Find(split.active);
  const ClusterModel* pending = world_.Find(split.pending);
  for (const ClusterModel* cluster : {active, pending}) {
    if (cluster == nullptr || cluster->controller() != Controller::kWorks) return false;
  }
  const ClusterModel& asked = split.pending_percent > 0 ? *pending : *active;
  const ClusterModel& other = split.pending_percent > 0 ? *active : *pending;
  return asked.Down() && other.AllRunning() && other.RoomHeld() > 0;
}

void Referee::Look() {
  RunClocks();
  Expect(world_.FreeRoom() >= 0, "room is booked twice");
  if (world_.disk_full) disk_full_at_ = looked_at_;
  std::erase_if(clocks_, [&](const auto& entry) { return world_.Find(entry.first) == nullptr; });
  for (const auto& [id, cluster] : world_.clusters) {
    Clocks& clocks = clocks_[id];
    clocks.controller.runs = world_.Attended() && cluster->controller() != Controller::kWorks;
    for (auto& [app, clock] : clocks.apps) clock.runs = false;
    for (const protocol::AppStatus& app : cluster->status().apps) {
      if (!Failing(app) || app.waits_for_room) continue;
      clocks.apps[app.submission.config.name].runs = world_.Attended();
    }
  }
  starvation_.runs = world_.Attended() && !world_.disk_full && Starved();
  if (!starvation_.runs) starvation_.elapsed = {};
  Expect(starvation_.elapsed <= kLongestStarvation, "traffic has no ready cluster, but one exists");
}

void Referee::OnHandled(const Input& input) {
  const auto* replied = std::get_if<ControllerReplied>(&input);
  if (replied == nullptr || !replied->reply.status) return;
  // What could not be stored may be lost.
  if (world_.disk_full || world_.universe.now() < disk_full_at_ + kSlack) return;
  RunClocks();
  Clocks& clocks = clocks_[replied->cluster];
  clocks.controller.elapsed = {};
  for (auto& [name, clock] : clocks.apps) {
    const auto failing = [&, &name = name](const protocol::AppStatus& app) {
      return app.submission.config.name == name && Failing(app);
    };
    if (std::ranges::none_of(replied->reply.status->apps, failing)) clock.elapsed = {};
  }
}

// An operator can tell that it was frozen only from the time at which it meant to wake.
void Referee::OnFreeze() {
  const spec::ServiceOptions& options = world_.record.intent.service;
  const auto allow = [](Clock& clock, const std::optional<Duration>& limit) {
    if (clock.runs && limit) clock.elapsed += *limit / 20;
  };
  for (auto& [id, clocks] : clocks_) {
    allow(clocks.controller, options.controller_unreachable_limit);
    for (auto& [app, clock] : clocks.apps) allow(clock, options.app_unhealthy_limit);
  }
}

std::optional<Probe> Referee::CauseAgainst(const ClusterId& id, const Intent& intent) {
  RunClocks();
  const auto above = [](const Clock& clock, const std::optional<Duration>& limit) {
    return limit && clock.elapsed + kSlack > *limit;
  };
  if (above(clocks_[id].controller, intent.service.controller_unreachable_limit)) {
    return Probe::kFailoverForController;
  }
  for (const auto& [app, clock] : clocks_[id].apps) {
    if (above(clock, intent.service.app_unhealthy_limit)) return Probe::kFailoverForApplication;
  }
  return std::nullopt;
}

void Referee::OnStore(const ServiceRecord& before, const ServiceRecord& after) {
  const Fleet& fleet = after.fleet;
  for (const Role role : {Role::kActive, Role::kPending}) {
    Expect(std::ranges::count(fleet.clusters, role, &ClusterRecord::role) <= 1,
           "two clusters have one role");
  }
  Expect(fleet.clusters.size() <= kMostClusters, "there are {} clusters", fleet.clusters.size());
  for (const auto& [id, cluster] : world_.clusters) {
    Expect(fleet.Find(id) != nullptr, "cluster {} leaks: it exists, but is not on record", id);
  }
  if (after.revision != before.revision && after.history != before.history) attempts_.clear();
  for (const ClusterRecord& cluster : fleet.clusters) {
    const ClusterRecord* was = before.fleet.Find(cluster.id);
    if (was == nullptr) continue;
    JudgeCapacity(*was, cluster);
    if (was->role == Role::kPending && cluster.Leaving() && was->purpose == Purpose::kFailover) {
      world_.Reach(Probe::kReplacementDropped);
    }
    if (cluster.condemned && !was->condemned) JudgeFailedUpgrade(before, *was);
  }
  JudgeSurge(before.fleet, fleet);
  if (!fleet.upgrade_failure.empty()) upgrade_failed_ = true;
  for (const ClusterRecord& cluster : fleet.clusters) {
    if (before.fleet.Find(cluster.id) == nullptr) JudgeNewCluster(after, cluster);
  }
}

void Referee::JudgeNewCluster(const ServiceRecord& record, const ClusterRecord& cluster) {
  Expect(!record.intent.service.suspend, "{} is made while suspended", cluster.id);
  const ClusterRecord& active = *record.fleet.Find(Role::kActive);
  if (cluster.role == Role::kActive) return;
  if (cluster.purpose == Purpose::kFailover) return JudgeFailover(record, active);
  Expect(record.intent.service.upgrade.type != spec::UpgradeType::kNone &&
             cluster.config == record.intent.cluster && cluster.config != active.config,
         "{} is made though no upgrade was asked for", cluster.id);
  Expect(!upgrade_failed_, "a failed upgrade is tried again unasked");
}

void Referee::JudgeFailover(const ServiceRecord& record, const ClusterRecord& active) {
  const std::optional<Probe> cause = CauseAgainst(active.id, record.intent);
  Expect(cause.has_value(), "{} is being replaced without a cause", active.id);
  world_.Reach(*cause);
  const Time now = world_.universe.now();
  const spec::ServiceOptions& options = record.intent.service;
  if (!attempts_.empty() && now - attempts_.back() >= 1h && record.fleet.failover_attempts == 1) {
    attempts_.clear();
  }
  if (!attempts_.empty()) {
    const Duration pause = options.failover_pause * (1 << (attempts_.size() - 1));
    Expect(now - attempts_.back() >= std::min<Duration>(pause, 1h), "attempts come too fast");
  }
  attempts_.push_back(now);
  Expect(std::ssize(attempts_) <= options.max_failover_attempts, "there are too many attempts");
}

void Referee::JudgeFailedUpgrade(const ServiceRecord& before, const ClusterRecord& failed) {
  if (failed.role == Role::kActive) world_.Reach(Probe::kUndoneAfterSwitch);
  if (CauseAgainst(failed.id, before.intent)) return world_.Reach(Probe::kFailedByHealth);
  Expect(world_.Find(failed.id)->answered_errors, "the upgrade to {} is failed without a cause",
         failed.id);
  world_.Reach(Probe::kFailedByErrors);
}

void Referee::OnRunController(const ClusterId& id) {
  Expect(world_.record.fleet.Find(id) != nullptr, "{} is made before it is stored", id);
  const ClusterModel* cluster = world_.Find(id);
  Expect(cluster == nullptr || !cluster->being_deleted,
         "{} gets a controller though its room has been freed", id);
}

void Referee::OnSplit(const protocol::Split& next) {
  const protocol::Split& last = world_.gateway.split();
  const auto expect_proven = [&](const ClusterId& id, int share) {
    const ClusterModel* cluster = world_.Find(id);
    Expect(share <= world_.gateway.ShareOf(id) ||
               (cluster != nullptr && share <= cluster->proven_percent),
           "{} gets {}% of the traffic before it is ready for that", id, share);
  };
  expect_proven(next.pending, next.pending_percent);
  // Part of a cluster is better than one that has no room for any replica.
  const ClusterModel* old = world_.Find(last.active);
  const bool starved = old != nullptr && old->RoomHeld() == 0 && old->WaitsForRoom();
  if (!next.active.empty() && next.active == last.pending && !starved)
    expect_proven(next.active, 100);
  if (next.pending == last.pending && next.pending_percent < last.pending_percent) {
    world_.Reach(next.pending_percent > 0 ? Probe::kSteppedBack : Probe::kStartedOver);
  }
  if (next.pending_percent % 100 != 0) world_.Reach(Probe::kUpgradeInSteps);
}

void Referee::OnTarget(const ClusterModel& cluster, const protocol::Target& target) {
  const ClusterRecord& stored = *world_.record.fleet.Find(cluster.id);
  if (stored.role == Role::kEmptying) return ExpectIdle(cluster);
  // While an upgrade is pending, its config must not reach the cluster that it replaces.
  const Intent& intent = world_.record.intent;
  if (stored.config == intent.cluster || intent.service.upgrade.type == spec::UpgradeType::kNone) {
    return;
  }
  Expect(target.revision < world_.record.revision, "{} is told a config that is meant for another",
         cluster.id);
}

void Referee::JudgeCapacity(const ClusterRecord& was, const ClusterRecord& is) {
  const int share = world_.gateway.ShareOf(is.id);
  Expect(is.capacity >= was.capacity || is.capacity >= share,
         "{} shrinks to {}% while it has {}% of the traffic", is.id, is.capacity, share);
}

void Referee::JudgeSurge(const Fleet& before, const Fleet& after) {
  const ClusterRecord* pending = after.Find(Role::kPending);
  const ClusterRecord* was = pending == nullptr ? nullptr : before.Find(pending->id);
  if (was == nullptr || pending->capacity <= was->capacity) return;
  const int total = after.Find(Role::kActive)->capacity + pending->capacity;
  Expect(total <= 100 + pending->strategy.max_surge_percent, "the upgrade takes {}% of room",
         total);
}

void Referee::OnDeletion(const ClusterModel& cluster) {
  ExpectIdle(cluster);
  if (cluster.RoomHeld() > 0) world_.Reach(Probe::kDeletedByForce);
}

void Referee::ExpectIdle(const ClusterModel& cluster) {
  const GatewayModel& gateway = world_.gateway;
  Expect(std::ranges::count(gateway.split().retiring, cluster.id) == 1,
         "{} is stopped before the gateway has let go of it", cluster.id);
  if (gateway.StreamsOn(cluster.id) == 0) return;
  world_.Reach(Probe::kGraceRanOut);
  Expect(world_.universe.now() >= gateway.RetiringSince(cluster.id) + world_.grace,
         "{} is stopped while a request is within its grace time", cluster.id);
}

}  // namespace muster::service::model
