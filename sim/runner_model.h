// A runner and its user process, as protocol/runner.h describes them.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "protocol/fence.h"
#include "protocol/runner.h"
#include "sim/universe.h"

namespace muster::sim {

class Referee;

class RunnerModel : public std::enable_shared_from_this<RunnerModel> {
 public:
  RunnerModel(Universe& universe, Referee& referee, Epoch epoch, int member,
              std::function<void()> on_change);

  void Receive(const protocol::Orders& orders);

  // Faults. These two do nothing unless a user process runs.
  void CrashProcess();
  void WedgeProcess();
  // The runner is gone and reports no more. Its process tree counts as alive until Reap.
  void Die() { dead_ = true; }
  void Reap();

  [[nodiscard]] const protocol::Report& report() const { return report_; }
  [[nodiscard]] const std::optional<protocol::Orders>& orders() const { return orders_; }
  [[nodiscard]] bool dead() const { return dead_; }
  [[nodiscard]] bool ProcessRuns() const;

 private:
  // Runs `action` later, unless the runner has died or left its present phase.
  void Later(Duration delay, std::function<void()> action);
  void Launch();
  void FinishImport();
  void CallCallees(const protocol::Settings& settings);
  void FinishStart(const protocol::Settings& settings);
  void Configure();
  void FinishConfigure();
  void Stop(Duration within);
  void Fail(protocol::Phase phase, std::string why);
  void Enter(protocol::Phase phase);

  Universe& universe_;
  Referee& referee_;
  Epoch epoch_;
  int member_;
  std::function<void()> on_change_;
  protocol::Fence fence_;
  std::optional<protocol::Orders> orders_;  // The first, with the latest settings.
  protocol::Report report_;
  bool dead_ = false;
};

}  // namespace muster::sim
