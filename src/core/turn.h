// One step in the making: the state, the time, and what has been decided so far.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/state.h"

namespace muster::core {

class Turn {
 public:
  Turn(State& state, Time now) : state(state), now(now) {}

  Epoch NewEpoch();

  // The record is written as it stands when the turn ends, or deleted if its subject is gone.
  void Store(const App& app) { changed_apps_.insert(app.name()); }
  void Store(const SlotId& slot) { changed_slots_.insert(slot); }

  // For what is true only once this turn's slots are stored, such as that a target was reached.
  void StoreAfterSlots(const App& app) { advanced_apps_.insert(app.name()); }

  void Run(Command command) { commands_.push_back(std::move(command)); }
  void Announce(Severity severity, std::string kind, std::string app, std::string message);

  // Queues a change for this turn's route update.
  void Route(protocol::SlotRoute route) { changed_routes_.push_back(std::move(route)); }

  // Returns the sequence of this turn's route update, and makes sure that there is one.
  std::int64_t NextRoutes();

  // Gives that gateway the whole table when the turn ends.
  void Sync(const GatewayName& gateway) { syncing_.insert(gateway); }

  Step Finish() &&;

  State& state;
  const Time now;

 private:
  void PublishRoutes();
  [[nodiscard]] std::vector<Write> Writes() const;

  bool cluster_changed_ = false;
  std::set<std::string> changed_apps_;
  std::set<SlotId> changed_slots_;
  std::set<std::string> advanced_apps_;
  std::vector<Command> commands_;
  bool routes_due_ = false;
  std::vector<protocol::SlotRoute> changed_routes_;
  std::set<GatewayName> syncing_;
};

// A turn's work on one deployment.
struct Scope {
  Scope(Turn& turn, App& app, const Row& row)
      : turn(turn), app(app), row(row), deployment(app.deployments.at(row)) {}

  [[nodiscard]] DeploymentId id() const { return {app.name(), row}; }
  [[nodiscard]] SlotId IdOf(const Slot& slot) const { return {app.name(), row, slot.ranks}; }

  // What happens in a slot concerns those that overlap it too.
  void ReviewOverlapping(const Slot& slot) {
    for (const Slot* other : deployment.Overlapping(slot)) pending.insert(other->ranks);
  }
  void StoreSlot(const Slot& slot) {
    turn.Store(IdOf(slot));
    ReviewOverlapping(slot);
  }
  void StoreDeployment() const { turn.Store(app); }
  void Announce(Severity severity, std::string kind, std::string message) const;
  // Warns of the slot's latest failure.
  void AnnounceFailure(std::string kind, const Slot& slot) const;

  Turn& turn;
  App& app;
  const Row row;
  Deployment& deployment;
  std::set<Ranks> pending;  // Slots that something has happened to.
  bool review_all = false;  // Something has happened that concerns every slot.
};

}  // namespace muster::core
