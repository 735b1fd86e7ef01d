// A cluster as tasks see it: a controller, an engine and drivers, under one referee.
#pragma once

#include <cstdint>
#include <deque>
#include <ostream>

#include "task_sim/controller_model.h"
#include "task_sim/driver_model.h"
#include "task_sim/engine_model.h"
#include "task_sim/probes.h"
#include "task_sim/referee.h"

namespace muster::task_sim {

struct World {
  // Starts with a controller, no nodes and no faults. `trace` may be null.
  World(std::uint64_t seed, std::ostream* trace);

  DriverModel& AddScript(const std::string& space = "", bool replica = false);
  DriverModel& Driver(const protocol::DriverId& id);

  // The driver inside that worker, which joins now if it has not yet.
  DriverModel& DriverIn(Epoch worker);

  void OnListening(Epoch worker);
  void OnWelcomed(DriverModel& driver);
  void OnProcessEnded(Epoch worker);

  void Reach(Probe probe) { ++probes.at(static_cast<std::size_t>(probe)); }

  Universe universe;
  ProbeCounts probes = ProbeCounts(static_cast<std::size_t>(Probe::kCount));
  Referee referee{*this};
  EngineModel engine{*this};
  ControllerModel controller{*this};
  std::deque<DriverModel> drivers;
};

}  // namespace muster::task_sim
