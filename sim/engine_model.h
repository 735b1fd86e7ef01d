// An engine, as engine/engine.h describes it. Placement is the production scheduler's.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "protocol/engine.h"
#include "scheduler/scheduler.h"
#include "sim/connection.h"
#include "sim/runner_model.h"

namespace muster::sim {

class EngineModel {
 public:
  struct Node {
    int cpus = 0;
    bool draining = false;
    std::optional<Time> deadline;
    bool cut_off = false;  // Its runners live on, but cannot be reached.
  };

  struct Member {
    protocol::Seat seat;
    std::shared_ptr<RunnerModel> runner;
    std::optional<std::string> lost;
    std::map<Term, Connection> connections;  // From each controller that has dialled its runner.
    bool ever_reached = false;
  };

  struct Reservation {
    std::vector<scheduler::Share> shares;  // One a member.
    std::vector<Member> members;

    [[nodiscard]] bool IsOn(const NodeName& node) const;
    [[nodiscard]] bool AnyProcessRuns() const;
  };

  EngineModel(Universe& universe, Referee& referee) : universe_(universe), referee_(referee) {}

  // What a controller calls. The engine works only for the latest term, and only while it lives.
  protocol::Inventory Recover(Term term, std::function<void(protocol::EngineEvent)> listener);
  void Leave(Term term);
  void Reserve(Term term, const protocol::ReservationRequest& request);
  void Send(Term term, Epoch epoch, int number, const protocol::Orders& orders);
  void Release(Term term, Epoch epoch);

  // What befalls the machines.
  void AddNode(const NodeName& name, int cpus);
  void RemoveNode(const NodeName& name);
  void Drain(const NodeName& name, std::optional<Time> deadline);
  void Undrain(const NodeName& name);
  void CutOff(const NodeName& name, Duration duration);
  void KillRunner(Epoch epoch, int number, const std::string& why);
  // On one node, or on all.
  void KillRunners(const std::optional<NodeName>& node, const std::string& why);

  [[nodiscard]] const std::map<NodeName, Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::map<Epoch, Reservation>& reservations() const { return reservations_; }

  // Whether it takes all of a controller's step before it decides, as the real engines do. Deciding
  // after each command is allowed too, and is harder on the core.
  bool decides_by_step = false;

 private:
  struct Client {
    std::function<void(protocol::EngineEvent)> listener;
    Connection events;
  };

  [[nodiscard]] bool Serving() const { return clients_.contains(fence_.highest()); }
  [[nodiscard]] bool Unreachable(const Member& member) const;
  [[nodiscard]] protocol::ReservationHeld HeldOf(Epoch epoch) const;
  void List(Term term, Epoch epoch, protocol::Inventory& inventory);
  [[nodiscard]] std::vector<protocol::Drain> Drains() const;
  void Emit(Term term, const protocol::EngineEvent& event);
  void LoadScheduler();
  void NodesChanged();
  void AfterTheStep(const std::function<void()>& action);
  void Decide();
  void Book(const scheduler::Booking& booking);
  void FinishRelease(Term term, Epoch epoch);
  void Dial(Term term, Epoch epoch, int number);
  void Redial(Term term, Epoch epoch, int number);
  void Report(Term term, Epoch epoch, int number, bool reconnected);

  Universe& universe_;
  Referee& referee_;
  protocol::Fence fence_;
  std::map<Term, Client> clients_;
  scheduler::Scheduler scheduler_;
  std::map<NodeName, Node> nodes_;
  std::map<Epoch, Reservation> reservations_;
};

}  // namespace muster::sim
