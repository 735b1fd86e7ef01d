#include "servicesim/world.h"

#include <utility>

#include "service/refusal.h"

namespace muster::service::model {

World::World(std::uint64_t seed, std::ostream* trace)
    : universe(seed, trace), probes(static_cast<std::size_t>(Probe::kCount)) {
  StartOperator();
}

void World::RunFor(Duration length) {
  bool over = false;
  universe.After(length, [&over] { over = true; });
  referee.Look();
  while (!over) {
    universe.RunNext();
    referee.Look();
  }
}

void World::Deploy(const ConfigChange& change) {
  Edit([&](const ServiceRecord& before) {
    ServiceRecord after = WithConfig(before, change, universe.now());
    referee.OnDeploy();
    return after;
  });
}

void World::RollBack() {
  Edit([&](const ServiceRecord& before) {
    ServiceRecord after = WithRollback(before, std::nullopt, universe.now());
    referee.OnDeploy();
    return after;
  });
}

void World::Edit(const std::function<ServiceRecord(const ServiceRecord&)>& change) {
  if (!Attended() || disk_full) return;
  try {
    Store(change(record));
  } catch (const Refusal& refusal) {
    return universe.Trace("user: refused: {}", refusal.what());
  }
  universe.Trace("user: revision {}", record.revision);
  op->Handle(Wake{});
}

void World::SetRoom(int units) {
  room = units;
  OnRoomChange();
}

void World::KillOperator(Duration downtime) {
  if (!op) return;
  universe.Trace("operator: dies");
  op.reset();
  universe.After(downtime, [this] { StartOperator(); });
}

void World::StartOperator() {
  universe.Trace("operator: starts");
  for (const ClusterRecord& cluster : record.fleet.clusters) {
    if (cluster.evidence != Evidence{}) Reach(Probe::kTimerTakenOver);
  }
  op = std::make_shared<OperatorModel>(*this);
  op->Handle(Wake{});
}

void World::TearDown() {
  KillOperator(std::chrono::seconds(1));
  for (const auto& [id, cluster] : clusters) {
    cluster->SetController(Controller::kDead);
    cluster->KillReplicas();
  }
}

ClusterModel* World::Find(const ClusterId& id) {
  const auto found = clusters.find(id);
  return found == clusters.end() ? nullptr : found->second;
}

ClusterModel& World::Make(const ClusterId& id) {
  if (!clusters.contains(id)) clusters[id] = &ever_made_.emplace_back(*this, id);
  return *clusters.at(id);
}

void World::Erase(const ClusterId& id) {
  universe.Trace("{}: erased", id);
  clusters.erase(id);
}

void World::Store(ServiceRecord next) {
  referee.OnStore(record, next);
  record = std::move(next);
  ++stores;
}

int World::FreeRoom() const {
  int free = room;
  for (const auto& [id, cluster] : clusters) free -= cluster->RoomHeld();
  return free;
}

Duration World::Latency() {
  if (!universe.Happens(universe.faults.late_message)) return latency;
  return universe.Between(latency, Duration(300));
}

Duration World::StartTime() {
  if (!universe.Happens(universe.faults.slow_start)) return start_time;
  return universe.Between(start_time, 20 * start_time);
}

void World::Notify(Input input) {
  if (op) op->Deliver(universe.now() + Latency(), std::move(input));
}

void World::OnRoomChange() {
  universe.After(latency, [this] {
    for (const auto& [id, cluster] : clusters) cluster->Reconcile();
  });
}

void World::OnControllerDeath(const ClusterId& id) {
  if (op) op->OnControllerDeath(id);
}

}  // namespace muster::service::model
