#include "core/turn.h"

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
  const std::vector<Slot>& slots = deployment->second.slots;
  return std::cmp_less(id.index, slots.size()) ? &slots[id.index] : nullptr;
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

std::int64_t Turn::NextRoutes() {
  routes_due_ = true;
  return state.routing.sequence + 1;
}

Step Turn::Finish() && {
  PublishRoutes();
  return {.writes = Writes(), .commands = std::move(commands_), .wake_at = state.alarms.Next()};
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
std::vector<Write> Turn::Writes() const {
  std::vector<Write> writes;
  writes.reserve(1 + changed_apps_.size() + changed_slots_.size());
  if (cluster_changed_) writes.push_back({ClusterKey(), state.record});
  for (const std::string& app : changed_apps_)
    writes.push_back({AppKey(app), RecordOf(state, app)});
  for (const SlotId& slot : changed_slots_)
    writes.push_back({SlotKey(slot), RecordOf(state, slot)});
  for (const std::string& app : advanced_apps_) {
    if (!changed_apps_.contains(app)) writes.push_back({AppKey(app), RecordOf(state, app)});
  }
  return writes;
}

}  // namespace muster::core
