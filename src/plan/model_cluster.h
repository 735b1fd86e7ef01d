// A controller that takes a snapshot over, as any new one takes over from the last: the real core,
// between models of all that it talks to.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>

#include "core/cluster.h"
#include "plan/descriptions.h"
#include "plan/model_engine.h"
#include "plan/model_gateway.h"
#include "plan/model_runners.h"

namespace muster::plan {

// What all clusters share.
struct Stage {
  Agenda agenda;
  ModelEngine engine;
  Descriptions descriptions;
  std::vector<protocol::Drain> drains;
  std::function<void()> checkpoint;
  std::set<std::string> config_warnings;
};

class ModelCluster {
 public:
  ModelCluster(Stage& stage, const Snapshot& snapshot);
  ModelCluster(const ModelCluster&) = delete;

  void Tell(core::Input input) { inbox_.push_back(std::move(input)); }

  // Handles all that takes no time. Returns whether there was anything.
  bool Work();

  // Only what gangs wait for. The autoscaler's alarms would never end.
  [[nodiscard]] std::optional<Time> NextAlarm() const { return state().alarms.Next(); }

  [[nodiscard]] const core::State& state() const { return core_.state(); }
  [[nodiscard]] const ModelGateway& gateway() const { return gateway_; }

 private:
  void AdoptRunners();
  void Run(const core::Step& step);
  void Reserve(const protocol::ReservationRequest& request);
  void Release(Epoch epoch);
  void Route(const core::SendRoutes& routes);
  void Hear(protocol::EngineEvent event);

  Stage& stage_;
  core::Cluster core_;
  ModelRunners runners_;
  ModelGateway gateway_;
  std::deque<core::Input> inbox_;
};

}  // namespace muster::plan
