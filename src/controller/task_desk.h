// The shell around tasks::Broker. It shares its session's engine, store and term.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "controller/site.h"
#include "engine/engine.h"
#include "tasks/broker.h"

namespace muster::controller {

class TaskDesk {
 public:
  struct Handlers {
    std::function<void(const std::vector<tasks::Write>&)> commit;  // Throws Error if it cannot.
    std::function<void(std::string)> on_broken;
  };

  // Takes what is its own out of `inventory`, and recovers. Throws Error if it cannot.
  TaskDesk(net::Loop& loop, Site& site, const ClusterId& cluster, Term term, engine::Engine& engine,
           std::vector<tasks::Record> records, protocol::Inventory& inventory, Handlers handlers);

  void Handle(const tasks::Input& input);
  void RefreshNodes();

  // Nothing is stored or run from now on.
  void Halt();

  [[nodiscard]] const tasks::State& state() const { return broker_.state(); }

 private:
  [[nodiscard]] tasks::NodesSeen SeeNodes();
  void Enqueue(tasks::Step step);
  void Flush();
  void Run(tasks::Command command);

  net::Loop& loop_;
  engine::Engine& engine_;
  Handlers handlers_;
  tasks::Broker broker_;
  std::unique_ptr<DriverPort> port_;
  net::Timer flush_;
  net::Timer wake_;
  tasks::Outbox outbox_;
  bool nodes_fresh_ = false;  // They were listed since the last flush.
  bool halted_ = false;
};

}  // namespace muster::controller
