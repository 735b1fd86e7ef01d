// A whole service on virtual time: its store, its gateway, its clusters and the room they share.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "service/changes.h"
#include "servicesim/cluster_model.h"
#include "servicesim/gateway_model.h"
#include "servicesim/operator_model.h"
#include "servicesim/probes.h"
#include "servicesim/referee.h"
#include "sim/universe.h"

namespace muster::service::model {

struct World {
  // Starts an operator. `trace` may be null.
  World(std::uint64_t seed, std::ostream* trace);
  World(const World&) = delete;

  void RunFor(Duration length);

  // What users do. Each needs an operator that is awake and a disk with space, or does nothing.
  void Deploy(const ConfigChange& change);
  void RollBack();
  void Edit(const std::function<ServiceRecord(const ServiceRecord&)>& change);

  void SetRoom(int units);
  // Another starts after `downtime`.
  void KillOperator(Duration downtime);
  // Ends every process, as the operator does when it stops. Another starts soon.
  void TearDown();

  // Null unless something of the cluster exists.
  [[nodiscard]] ClusterModel* Find(const ClusterId& id);
  ClusterModel& Make(const ClusterId& id);
  void Erase(const ClusterId& id);
  void Store(ServiceRecord next);
  [[nodiscard]] int FreeRoom() const;
  [[nodiscard]] bool Attended() const { return op && !op->frozen(); }
  // Requires: an operator lives.
  [[nodiscard]] Overview Describe() const { return op->service().Describe(record, universe.now()); }

  // For the models.
  Duration Latency();
  Duration StartTime();
  void Notify(Input input);
  void OnRoomChange();
  void OnControllerDeath(const ClusterId& id);
  void Reach(Probe probe) { ++probes[static_cast<std::size_t>(probe)]; }

  sim::Universe universe;
  Referee referee{*this};
  GatewayModel gateway{*this};
  std::map<ClusterId, ClusterModel*> clusters;
  std::shared_ptr<OperatorModel> op;  // Null while it is dead.
  ServiceRecord record;               // As stored.
  bool disk_full = false;
  int stores = 0;
  int ids_drawn = 0;
  std::vector<protocol::Event> events;
  std::vector<std::int64_t> probes;

  int room = 100;
  Duration grace = std::chrono::seconds(20);
  Duration start_time = std::chrono::seconds(2);
  Duration latency{1};
  double background_error_rate = 0;

 private:
  void StartOperator();

  std::deque<ClusterModel> ever_made_;  // Late messages may still point to those that are erased.
};

}  // namespace muster::service::model
