#include "core/turn.h"

#include <numeric>
#include <utility>

#include "core/routes.h"

namespace muster::core {
namespace {

constexpr Epoch kEpochBlock = 100;

std::optional<Record> RecordOf(const State& state, const std::string& name) {
  const auto app = state.apps.find(name);
  if (app == state.apps.end()) return std::nullopt;
  AppRecord record{.intent = app->second.intent};
  for (const auto& [row, deployment] : app->second.deployments) {
    record.deployments.emplace(row, deployment.record);
  }
  return record;
}

const Slot* FindSlot(const State& state, const SlotId& id) {
  const auto app = state.apps.find(id.app);
  if (app == state.apps.end()) return nullptr;
  const auto deployment = app->second.deployments.find(id.row);
  if (deployment == app->second.deployments.end()) return nullptr;
  const auto slot = deployment->second.slots.find(id.ranks);
  return slot == deployment->second.slots.end() ? nullptr : &slot->second;
}

bool IsServed(const State& state, const SlotId& id) {
  const Slot* slot = FindSlot(state, id);
  return slot != nullptr && slot->serving;
}

std::optional<Record> RecordOf(const State& state, const SlotId& id) {
  const Slot* slot = FindSlot(state, id);
  if (slot == nullptr || slot->Empty()) return std::nullopt;
  SlotRecord record{.id = id, .troubles = slot->troubles};
  if (slot->serving) record.serving = slot->serving->record;
  if (slot->successor) record.successor = slot->successor->record;
  for (const Gang& gang : slot->stopping) record.stopping.push_back(gang.record);
  return record;
}

}  // namespace

Epoch Turn::NewEpoch() {
  if (++state.last_epoch > state.record.epochs_reserved) {
    state.record.epochs_reserved = state.last_epoch + kEpochBlock - 1;
    cluster_changed_ = true;
  }
  return state.last_epoch;
}

void Turn::Announce(Severity severity, std::string kind, std::string app, std::string message) {
  Run(protocol::Event{now, severity, std::move(kind), std::move(app), std::move(message)});
}

void Scope::Announce(Severity severity, std::string kind, std::string message) const {
  turn.Run(protocol::Event{turn.now, severity, std::move(kind), app.name(), std::move(message),
                           deployment.record.target.launch.deployment});
}

void Scope::AnnounceFailure(std::string kind, const Slot& slot) const {
  const Failure& failure = *slot.troubles.latest;
  std::vector<int> ranks(slot.ranks.count);
  std::iota(ranks.begin(), ranks.end(), slot.ranks.first);
  turn.Run(protocol::Event{.time = turn.now,
                           .severity = Severity::kWarning,
                           .kind = std::move(kind),
                           .app = app.name(),
                           .message = failure.message,
                           .deployment = deployment.record.target.launch.deployment,
                           .ranks = std::move(ranks),
                           .replica_id = failure.replica,
                           .replica_rank = failure.rank,
                           .cause = failure.gist,
                           .out_of_memory = failure.mishap == protocol::Mishap::kOutOfMemory});
}

std::int64_t Turn::NextRoutes() {
  routes_due_ = true;
  return state.routing.sequence + 1;
}

Step Turn::Finish() && {
  PublishRoutes();
  return {.writes = Writes(),
          .commands = std::move(commands_),
          .wake_at = Earlier(Earlier(state.alarms.Next(), state.scaling_alarms.Next()),
                             state.decider_alarms.Next())};
}

void Turn::PublishRoutes() {
  Routing& routing = state.routing;
  protocol::RouteUpdate changes{
      .cluster = state.cluster, .term = state.term, .slots = std::move(changed_routes_)};
  if (!changed_apps_.empty() || !advanced_apps_.empty() || !syncing_.empty()) {
    if (auto apps = AppRoutes(state); apps != routing.apps) changes.apps = routing.apps = apps;
  }
  if (!routes_due_ && syncing_.empty() && !changes.apps && changes.slots.empty()) return;

  changes.sequence = ++routing.sequence;
  for (auto& [name, gateway] : routing.gateways) {
    if (syncing_.contains(name)) {
      gateway.synced_at = routing.sequence;
      Run(SendRoutes{name, CompleteRoutes(state)});
    } else if (gateway.synced_at >= 0) {
      Run(SendRoutes{name, changes});
    }
  }
}

// Epochs are reserved before any record uses them, and an application comes before its slots.
// A gang that takes over is stored ahead of the retirement of those that it overlaps.
std::vector<Write> Turn::Writes() const {
  std::vector<Write> writes;
  writes.reserve(1 + changed_apps_.size() + changed_slots_.size());
  if (cluster_changed_) writes.push_back({ClusterKey(), state.record});
  for (const std::string& app : changed_apps_)
    writes.push_back({AppKey(app), RecordOf(state, app)});
  for (const bool served : {true, false}) {
    for (const SlotId& id : changed_slots_) {
      if (IsServed(state, id) == served) writes.push_back({SlotKey(id), RecordOf(state, id)});
    }
  }
  for (const std::string& app : advanced_apps_) {
    if (!changed_apps_.contains(app)) writes.push_back({AppKey(app), RecordOf(state, app)});
  }
  return writes;
}

}  // namespace muster::core
