// A whole service on virtual time. It plays the operator: it keeps the config and a controller.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "sim/app_model.h"
#include "sim/controller_model.h"
#include "sim/engine_model.h"
#include "sim/gateway_model.h"
#include "sim/referee.h"
#include "sim/store_model.h"

namespace muster::sim {

struct World {
  World(std::uint64_t seed, int gateway_count, std::ostream* trace);
  World(const World&) = delete;

  void Deploy(const AppModel& app);
  void DeployTogether(const std::vector<AppModel>& some);
  void Delete(const std::string& app);

  void SetCapacity(std::optional<double> capacity);
  void SetSuspended(bool suspended);

  // Keeps this many requests queued or running, shared among the gateways.
  void SetLoad(const std::string& app, int requests);

  // Ends every process. Only the store and the ledger are left.
  void Reboot();

  // Deletes a slot's record behind the controller's back, and restarts the controller.
  void LoseRecord(const core::SlotId& slot);

  // Starts another controller soon, if `gone` was the latest.
  void Replace(const ControllerModel& gone);

  GatewayModel& Gateway(const core::GatewayName& name);

  // Requires: the application exists.
  [[nodiscard]] protocol::AppStatus StatusOf(const std::string& app) const;

  Universe universe;
  Referee referee{*this};
  StoreModel store;
  EngineModel engine{universe, referee};
  std::deque<GatewayModel> gateways;
  std::shared_ptr<ControllerModel> controller;  // The latest, dead or alive.
  std::map<std::string, AppModel> apps;
  std::map<std::string, int> loads;
  protocol::Target target;

 private:
  void StartController();
  void Revise(const std::string& app);

  std::vector<std::weak_ptr<ControllerModel>> started_;
  bool replacing_ = false;
};

}  // namespace muster::sim
