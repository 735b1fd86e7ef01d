// Judges the broker by what drivers and the engine see. Each check throws sim::Violation.
#pragma once

#include <map>
#include <set>
#include <string>

#include "scheduler/scheduler.h"
#include "task_sim/driver_model.h"
#include "task_sim/engine_model.h"
#include "tasks/step.h"

namespace muster::task_sim {

class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  void OnInput(const tasks::Input& input);
  void OnCommand(const tasks::Command& command);
  void OnStored(const tasks::Record& record);

  // Called for each of the grants in `decisions`, before any is booked, and then once they all are.
  void OnPlaced(const scheduler::Booking& placed, const scheduler::Decisions& decisions);
  void OnDecided();

  void OnLaunch(Epoch worker);
  void OnConstructed(Epoch worker);
  void OnBlocked(Epoch worker) { has_lent_.insert(worker); }
  void OnDeath(Epoch worker, protocol::Ending cause) { deaths_[worker].push_back(cause); }
  void OnSuspension() { suspended_ = true; }

  void OnGranted(const DriverModel& driver, const LeaseView& lease);
  void OnEnded(const LeaseView& lease);
  void OnActorChanged(const protocol::ActorChanged& before, const protocol::ActorChanged& after);
  void OnDismissed(const DriverModel& driver, const std::string& reason);

  // Once nothing is on its way: all that waits says why, and only what is in use holds room.
  void CheckSettled() const;

  // Once every driver and all that was detached is gone.
  void CheckEmpty() const;

 private:
  // What the user asked of one reservation.
  struct Wish {
    tasks::Needs needs;
    NodeName avoid;
  };

  using Free = std::map<NodeName, spec::Resources>;

  [[nodiscard]] Free FreeRoom() const;
  [[nodiscard]] std::set<NodeName> Available(const Wish& wish, const Free& free) const;
  [[nodiscard]] bool Judges(const Wish& wish) const;
  [[nodiscard]] std::multiset<Epoch> WorkersInUse() const;
  void CheckRoom() const;

  World& world_;
  std::map<Epoch, Wish> wishes_;
  std::map<Epoch, std::vector<protocol::Ending>> deaths_;  // What truly befell each, in order.
  std::set<Epoch> has_lent_;
  std::set<Epoch> preempted_;
  std::map<protocol::ActorId, int> max_restarts_;
  std::map<protocol::ActorId, std::map<int, Epoch>> constructions_;  // By incarnation.
  bool suspended_ = false;
};

}  // namespace muster::task_sim
