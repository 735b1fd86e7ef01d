// An engine as engine/engine.h describes it, around the real scheduler, with its runners.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/tasks.h"
#include "scheduler/scheduler.h"
#include "task_sim/pipe.h"

namespace muster::task_sim {

struct World;

struct Booking {
  protocol::ReservationRequest request;  // The one that it was last granted to.
  std::vector<scheduler::Share> shares;
  std::map<int, protocol::ReservationLost> lost;  // By member.
  std::optional<std::string> parked_in;
  bool cpu_lent = false;
  bool releasing = false;

  protocol::Report report;
  protocol::WorkerBrief brief;  // Once it has been launched.

  [[nodiscard]] bool Running() const;
  [[nodiscard]] const NodeName& node() const { return shares.front().node; }
  [[nodiscard]] std::vector<scheduler::Share> Held() const;
};

class EngineModel {
 public:
  explicit EngineModel(World& world);

  // For a new controller. Forgets the requests that only waited.
  protocol::Inventory Recover();
  void Leave();

  void Reserve(const protocol::ReservationRequest& request);
  void Send(Epoch epoch, const protocol::Orders& orders);
  void Release(Epoch epoch);
  void Park(Epoch epoch, const std::string& pool);
  void LendCpu(Epoch epoch, bool lent);
  [[nodiscard]] std::vector<protocol::NodeUse> Nodes() const;

  void AddNode(spec::Node node);
  void RemoveNode(const NodeName& name);
  void Drain(const NodeName& name, std::optional<Time> deadline);
  void Undrain(const NodeName& name);
  void KillProcess(Epoch epoch);
  void KillRunner(Epoch epoch);
  void Print(Epoch epoch, const std::string& text);

  std::map<NodeName, spec::Node> nodes;
  std::map<NodeName, std::optional<Time>> drains;
  std::map<Epoch, Booking> bookings;
  std::map<Epoch, protocol::ReservationRequest> waiting;
  std::set<NodeName> broken_nodes;  // No process gets as far as listening on these.

 private:
  void Post(protocol::EngineEvent event);
  void Report(Epoch epoch, bool reconnected = false);
  void Reload();
  void SettleSoon();
  void Settle();
  void Grant(const scheduler::Booking& placed);
  void Launch(Epoch epoch, const protocol::Orders& orders);
  void EndProcess(Epoch epoch, bool tell);
  void Lose(Epoch epoch, int member, bool node_gone);
  [[nodiscard]] protocol::ReservationHeld HeldEvent(Epoch epoch) const;
  [[nodiscard]] std::vector<protocol::Drain> Drains() const;

  World& world_;
  Universe& universe_;
  scheduler::Scheduler scheduler_;
  Pipe events_;
  std::set<Epoch> freed_;
  int openings_ = 0;  // Counts controllers' comings and goings.
  bool open_ = false;
  bool settling_ = false;
  int next_pid_ = 100;
};

}  // namespace muster::task_sim
