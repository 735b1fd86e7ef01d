// A controller process: the production core and outbox, in a shell that can crash or stall between
// any two effects.
#pragma once

#include <deque>
#include <memory>

#include "core/cluster.h"
#include "core/outbox.h"
#include "sim/connection.h"

namespace muster::sim {

struct World;

class ControllerModel : public std::enable_shared_from_this<ControllerModel> {
 public:
  explicit ControllerModel(World& world);

  void Start();
  void Tell(const protocol::Target& target);
  void Crash();
  void Stall();

  [[nodiscard]] bool alive() const { return alive_; }
  [[nodiscard]] const core::State& state() const { return cluster_.state(); }

 private:
  std::function<void(core::Input)> Listener();
  void Handle(const core::Input& input);
  void Accept(core::Step step);
  void Flush();
  void Commit(const std::vector<core::Write>& writes);
  void Run(core::Command command);
  void WakeUp();

  World& world_;
  Universe& universe_;
  Term term_;
  core::Cluster cluster_;
  core::Outbox outbox_;
  Connection from_operator_;
  std::optional<Time> wake_at_;
  std::optional<Time> flush_owed_since_;
  std::deque<std::function<void()>> backlog_;  // What it will do when it wakes from a stall.
  bool alive_ = true;
  bool stalled_ = false;
};

}  // namespace muster::sim
