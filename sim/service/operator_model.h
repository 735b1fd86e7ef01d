// One life of the operator: the production Service in a shell that can die between any two effects.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "service/service.h"
#include "servicesim/probes.h"

namespace muster::service::model {

struct World;

class OperatorModel : public std::enable_shared_from_this<OperatorModel> {
 public:
  explicit OperatorModel(World& world);

  // The operator may be destroyed by the time that this returns.
  void Handle(const Input& input);

  // As SIGSTOP and SIGCONT would. Its timer fires before it reads what has arrived.
  void Freeze(Duration length);

  // Starts another controller soon, if this operator looks after the cluster.
  void OnControllerDeath(const ClusterId& cluster);

  // Handles the input at that time, if this operator lives until then.
  void Deliver(Time time, Input input);

  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] const Service& service() const { return service_; }

 private:
  // False once the operator has died.
  bool Run(const Command& command);
  bool Survives(Probe probe);
  void Ask(const ClusterId& cluster);
  bool Delete(const ClusterId& cluster);
  void WakeAt(std::optional<Time> time);
  void At(Time time, std::function<void(OperatorModel&)> action);

  World& world_;
  Service service_;
  std::set<ClusterId> supervised_;
  std::optional<Time> wake_at_;
  std::set<Time> alarms_;
  bool frozen_ = false;
  std::vector<Input> backlog_;
  Time last_report_;
};

}  // namespace muster::service::model
