#include "core/recovery.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "core/app.h"
#include "core/drain.h"
#include "core/record_checks.h"
#include "core/stopping.h"

namespace muster::core {
namespace {

// What the engine has. Entries are taken as records claim them, so strays are what is left.
struct Unclaimed {
  std::map<Epoch, protocol::ReservationHeld> held;
  std::map<Epoch, std::vector<Loss>> lost;
};

struct Tally {
  std::size_t serving = 0;
  std::size_t starting = 0;
  std::size_t gone = 0;
};

Gang LoadGang(Turn& turn, const SlotId& slot, GangRecord record, Unclaimed& unclaimed) {
  Gang gang{.record = std::move(record)};
  if (!turn.state.gangs.emplace(gang.epoch(), slot).second) {
    throw Error(fmt::format("the records are damaged: two gangs have epoch {}", gang.epoch()));
  }
  turn.state.last_epoch = std::max(turn.state.last_epoch, gang.epoch());
  if (auto held = unclaimed.held.extract(gang.epoch())) gang.Hold(held.mapped(), turn.now);
  if (auto lost = unclaimed.lost.extract(gang.epoch())) {
    for (const Loss& loss : lost.mapped()) gang.Lose(loss);
  }
  return gang;
}

// Gangs that vanished while no one watched are replaced at no cost to the slot's budget.
Slot LoadSlot(Turn& turn, SlotRecord record, Unclaimed& unclaimed, Tally& tally) {
  const Ranks ranks = record.id.ranks;
  Slot slot{.ranks = ranks, .troubles = std::move(record.troubles)};
  const auto load = [&](GangRecord& gang) {
    return LoadGang(turn, record.id, std::move(gang), unclaimed);
  };
  const auto stop = [&](Gang gang) {
    gang.exit = ExitFromRoutes(turn, gang.record.tuning.graceful_shutdown_timeout);
    slot.stopping.push_back(std::move(gang));
  };
  const auto write_off = [&](std::optional<Gang>& gang) {
    stop(*std::exchange(gang, std::nullopt));
    turn.Store(record.id);
    tally.gone += ranks.count;
  };
  for (GangRecord& gang : record.stopping) stop(load(gang));
  if (record.serving) slot.serving = load(*record.serving);
  if (record.successor) slot.successor = load(*record.successor);

  if (slot.serving && (!slot.serving->Held() || slot.serving->lost)) {
    const int member = slot.serving->lost ? slot.serving->lost->member : 0;
    const std::string message = fmt::format(
        "The replica of rank {} was gone when this controller started.", ranks.first + member);
    slot.troubles.latest = {.fault = Fault::kHealth,
                            .message = message,
                            .gist = "It was gone when this controller started."};
    write_off(slot.serving);
  }
  if (slot.successor && slot.successor->lost) write_off(slot.successor);
  tally.serving += slot.serving ? ranks.count : 0;
  tally.starting += slot.successor && slot.successor->Held() ? ranks.count : 0;
  return slot;
}

void LoadApp(State& state, AppRecord record) {
  App& app = state.apps[record.intent.submission.config.name];
  app.intent = std::move(record.intent);
  for (auto& [row, deployment] : record.deployments) {
    app.deployments[row].record = std::move(deployment);
  }
}

// Null if the application or deployment was deleted ahead of this slot's record.
Slot* PlaceFor(State& state, const SlotId& id) {
  const auto app = state.apps.find(id.app);
  if (app == state.apps.end() || !app->second.deployments.contains(id.row)) return nullptr;
  return &app->second.deployments.at(id.row).slots[id.ranks];
}

Tally LoadRecords(Turn& turn, std::vector<Record> records, Unclaimed& unclaimed) {
  State& state = turn.state;
  for (Record& record : records) {
    if (auto* cluster = std::get_if<ClusterRecord>(&record)) state.record = *cluster;
    if (auto* app = std::get_if<AppRecord>(&record)) LoadApp(state, std::move(*app));
  }
  state.last_epoch = state.record.epochs_reserved;
  Tally tally;
  for (Record& record : records) {
    auto* stored = std::get_if<SlotRecord>(&record);
    if (stored == nullptr) continue;
    if (Slot* slot = PlaceFor(state, stored->id)) {
      *slot = LoadSlot(turn, std::move(*stored), unclaimed, tally);
    } else {
      turn.Store(stored->id);
    }
  }
  return tally;
}

void ResumeImport(Turn& turn, App& app, Unclaimed& unclaimed) {
  const Epoch epoch = *app.intent.import_epoch;
  turn.state.imports.emplace(epoch, app.name());
  const bool held = unclaimed.held.erase(epoch) != 0;
  if (auto lost = unclaimed.lost.extract(epoch)) {
    HandleImportEvent(turn, app, protocol::ReservationLost{epoch, lost.mapped().front().reason});
  } else if (!held) {
    RequestImportRoom(turn, app);
  }
}

void AnnounceRecovery(Turn& turn, const Tally& tally, std::size_t strays) {
  std::string message =
      fmt::format("Controller {} adopted {} and {} still starting.", turn.state.term,
                  Count(tally.serving, "serving replica"), tally.starting);
  if (tally.gone > 0) message += fmt::format(" It replaces {} that had gone.", tally.gone);
  if (strays > 0) {
    message += fmt::format(" It drops {} with no rank on record.", Count(strays, "survivor"));
  }
  turn.Announce(Severity::kInfo, "recovered", "", message);
}

}  // namespace

void Recover(Turn& turn, std::vector<Record> records, const protocol::Inventory& inventory) {
  CheckRecords(records);
  State& state = turn.state;
  Unclaimed unclaimed;
  for (const auto& held : inventory.held) unclaimed.held.emplace(held.epoch, held);
  for (const auto& lost : inventory.lost) {
    unclaimed.lost[lost.epoch].push_back({lost.reason, lost.member});
  }
  // The cluster's record is stored before anything is created. Without it, survivors are not
  // strays: the records have been lost.
  const auto is_cluster = [](const Record& r) { return std::holds_alternative<ClusterRecord>(r); };
  if (!unclaimed.held.empty() && std::ranges::none_of(records, is_cluster)) {
    throw Error(
        "replicas are running but the cluster's records are missing, so they are left as "
        "they are; restore the state file, or stop them with `muster shutdown`");
  }

  NoteDrains(state, inventory.drains, turn.now);
  const Tally tally = LoadRecords(turn, std::move(records), unclaimed);
  for (auto& [name, app] : state.apps) {
    if (app.intent.import_epoch) ResumeImport(turn, app, unclaimed);
  }
  for (const auto& [epoch, held] : unclaimed.held) AddStray(turn, epoch);
  for (const auto& [epoch, losses] : unclaimed.lost) {
    if (!unclaimed.held.contains(epoch)) AddStray(turn, epoch);
  }
  if (state.term > 1) AnnounceRecovery(turn, tally, unclaimed.held.size());
  ReviewAllApps(turn);
}

}  // namespace muster::core
