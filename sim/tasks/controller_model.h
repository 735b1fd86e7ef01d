// The real broker in a shell that may crash between any two effects, and its store.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "task_sim/pipe.h"
#include "tasks/broker.h"

namespace muster::task_sim {

struct World;

class ControllerModel {
 public:
  explicit ControllerModel(World& world);

  void Start();
  void Crash();  // Another starts by itself, after `downtime`.
  void Handle(const tasks::Input& input);
  void RefreshNodes();
  void Suspend(bool suspended);

  [[nodiscard]] bool up() const { return broker_.has_value(); }
  [[nodiscard]] Term term() const { return term_; }
  [[nodiscard]] const tasks::State& state() const { return broker_.value().state(); }

  std::map<std::string, tasks::Record> store;
  Duration downtime = 100ms;

 private:
  [[nodiscard]] tasks::NodesSeen SeeNodes() const;
  void Accept(tasks::Step step);
  void Flush();
  void Run(const tasks::Command& command);

  World& world_;
  Universe& universe_;
  Term term_ = 0;
  std::optional<tasks::Broker> broker_;
  tasks::Step pending_;
  bool flush_owed_ = false;
  bool suspended_ = false;
};

}  // namespace muster::task_sim
