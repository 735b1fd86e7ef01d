#include "plan/snapshot.h"

#include <sstream>
#include <utility>

#include "base/json.h"
#include "core/turn.h"

namespace muster::plan {

// The first line of the text. Each record follows on a line of its own, as it is stored.
MUSTER_FIELDS(Snapshot, cluster, held, drains, floor)

namespace {

protocol::ReservationHeld ReservationOf(const core::Gang& gang) {
  protocol::ReservationHeld held{.epoch = gang.epoch(), .nodes = gang.nodes};
  for (const core::Member& member : gang.members) held.seats.push_back({member.seat.node});
  return held;
}

void AddRecords(core::State& state, Snapshot& snapshot) {
  snapshot.records.emplace_back(core::ClusterRecord{.epochs_reserved = state.last_epoch});
  core::Turn turn(state, Time());
  for (const auto& [name, app] : state.apps) {
    turn.Store(app);
    for (const auto& [row, deployment] : app.deployments) {
      for (const auto& [ranks, slot] : deployment.slots) {
        turn.Store(core::SlotId{name, row, ranks});
        for (const core::Gang* gang : slot.Gangs()) {
          if (gang->Held()) snapshot.held.push_back(ReservationOf(*gang));
        }
      }
    }
  }
  core::Step step = std::move(turn).Finish();
  for (core::Write& write : step.writes) {
    if (write.record) snapshot.records.push_back(*std::move(write.record));
  }
}

// The engine may be a moment ahead of the core.
std::vector<protocol::Drain> DrainsOf(const core::State& state, const scheduler::Floor& floor) {
  std::vector<protocol::Drain> drains;
  for (const scheduler::Node& node : floor.nodes) {
    if (!node.draining) continue;
    const auto known = state.drains.find(node.name);
    drains.push_back({node.name});
    if (known != state.drains.end()) drains.back().deadline = known->second.deadline;
  }
  return drains;
}

}  // namespace

Snapshot TakeSnapshot(core::State state, scheduler::Floor floor) {
  Snapshot snapshot{.cluster = state.cluster, .drains = DrainsOf(state, floor)};
  AddRecords(state, snapshot);

  // Whatever else the core has is about to be freed, or will be asked for again.
  std::set<Epoch> held;
  for (const protocol::ReservationHeld& reservation : snapshot.held) held.insert(reservation.epoch);
  const auto is_the_cores = [&](Epoch epoch) { return epoch <= state.last_epoch; };
  std::erase_if(floor.bookings, [&](const scheduler::Booking& booking) {
    return is_the_cores(booking.epoch) && !held.contains(booking.epoch);
  });
  std::erase_if(floor.waiting, [&](const protocol::ReservationRequest& request) {
    return is_the_cores(request.epoch) || !request.pool.empty();
  });
  snapshot.floor = std::move(floor);
  return snapshot;
}

std::string EncodeSnapshot(const Snapshot& snapshot) {
  std::string text = ToJson(snapshot);
  for (const core::Record& record : snapshot.records) text += '\n' + core::EncodeRecord(record);
  return text;
}

Snapshot DecodeSnapshot(const std::string& text) {
  std::istringstream lines(text);
  std::string line;
  std::getline(lines, line);
  auto snapshot = FromJson<Snapshot>(line);
  while (std::getline(lines, line)) snapshot.records.push_back(core::DecodeRecord(line));
  return snapshot;
}

}  // namespace muster::plan
