#include "task_sim/world.h"

#include <algorithm>

namespace muster::task_sim {

World::World(std::uint64_t seed, std::ostream* trace) : universe(seed, trace) {
  controller.Start();
}

DriverModel& World::AddScript(const std::string& space, bool replica) {
  return drivers.emplace_back(*this, protocol::Hello{.driver = fmt::format("d{}", drivers.size()),
                                                     .replica = replica,
                                                     .job = {.python = "python", .space = space}});
}

DriverModel& World::Driver(const protocol::DriverId& id) {
  return drivers.at(std::stoul(id.substr(1)));
}

DriverModel& World::DriverIn(Epoch worker) {
  const auto found = std::ranges::find(drivers, worker, &DriverModel::worker);
  if (found != drivers.end()) return *found;
  return drivers.emplace_back(
      *this, protocol::Hello{.driver = fmt::format("d{}", drivers.size()), .worker = worker});
}

void World::OnListening(Epoch worker) {
  if (!engine.bookings.at(worker).brief.actor.empty()) DriverIn(worker);
}

void World::OnWelcomed(DriverModel& driver) {
  if (driver.worker() == 0 || engine.bookings.at(driver.worker()).brief.actor.empty()) return;
  referee.OnConstructed(driver.worker());
  driver.SetState({.constructed = true});
}

void World::OnProcessEnded(Epoch worker) {
  for (DriverModel& driver : drivers) {
    if (driver.worker() == worker) driver.Die();
    driver.OnWorkerEnded(worker);
  }
}

}  // namespace muster::task_sim
