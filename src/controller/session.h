// One term of a controller: the core, and the shell that stores and runs what it decides. Tasks
// have a desk of their own, and are told apart by their records' keys and their epochs.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "controller/site.h"
#include "controller/task_desk.h"
#include "core/cluster.h"
#include "core/outbox.h"

namespace muster::controller {

// A stored record is damaged or from a newer Muster. Trying again would not help.
class UnreadableRecord : public Error {
 public:
  using Error::Error;
};

class Session {
 public:
  struct Handlers {
    std::function<void(const protocol::Event&)> on_event;
    // All that was decided so far is stored, and the status may have changed.
    net::Callback on_settled;
    // The store or the engine failed. Nothing unstored was acted on; drop the session, later.
    std::function<void(std::string)> on_broken;
  };

  // Claims the cluster and recovers it. Throws Error if it cannot.
  Session(net::Loop& loop, Site& site, ClusterId cluster, Handlers handlers);

  void Handle(const core::Input& input);
  void RefreshNodes();

  // Whether Status would tell only what is stored, and adopted runners have had time to report.
  [[nodiscard]] bool Settled() const { return !broken_ && !flush_.pending() && unheard_.empty(); }
  [[nodiscard]] protocol::ClusterStatus Status() const;

  // For a snapshot. It need not be settled.
  [[nodiscard]] const core::State& state() const { return core_->state(); }
  [[nodiscard]] scheduler::Floor Survey() { return engine_->Survey(); }

 private:
  void Recover(Term term, std::vector<core::Record> records, const protocol::Inventory& inventory);
  void HandleEngineEvent(protocol::EngineEvent event);
  void Enqueue(core::Step step);
  void Flush();
  void Run(core::Command command);
  void Break(std::string cause);

  net::Loop& loop_;
  ClusterId cluster_;
  Handlers handlers_;
  std::unique_ptr<store::Store> store_;
  std::optional<core::Cluster> core_;
  std::unique_ptr<engine::Engine> engine_;
  std::optional<TaskDesk> tasks_;
  GatewayLinks gateways_;
  std::shared_ptr<void> following_gateways_;
  net::Timer flush_;
  net::Timer wake_;
  net::Timer roll_call_;
  core::Outbox outbox_;
  std::set<Epoch> unheard_;
  bool broken_ = false;
};

}  // namespace muster::controller
