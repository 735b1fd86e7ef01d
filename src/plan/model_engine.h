// The nodes that all clusters share. As on one machine, each cluster has a scheduler of its own, to
// which the others' bookings are foreign.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "scheduler/floor.h"

namespace muster::plan {

class ModelEngine {
 public:
  explicit ModelEngine(std::vector<scheduler::Node> nodes);

  void Open(const ClusterId& cluster, const scheduler::Floor& floor);
  // Frees all that the cluster has.
  void Close(const ClusterId& cluster);

  void Reserve(const ClusterId& cluster, protocol::ReservationRequest request);
  void Release(const ClusterId& cluster, Epoch epoch);
  [[nodiscard]] bool Holds(const ClusterId& cluster, Epoch epoch) const {
    return books_.at(cluster).bookings.contains(epoch);
  }

  // Books whatever fits now. Returns the news for the cluster's core, in an engine's order.
  [[nodiscard]] std::vector<protocol::EngineEvent> Settle(const ClusterId& cluster);

  // As in Plan.
  [[nodiscard]] const spec::Resources& spare() const { return spare_; }
  [[nodiscard]] spec::Resources Missing() const;
  [[nodiscard]] bool races() const { return races_; }
  [[nodiscard]] bool ran_short() const { return ran_short_; }

 private:
  struct Books {
    scheduler::Scheduler scheduler;
    scheduler::Bookings bookings;
    std::map<Epoch, protocol::ReservationRequest> waiting;
    std::set<Epoch> of_tasks;  // Waiting requests that are not the core's.
    std::vector<Epoch> released;
    bool asked = false;  // Since the last decision.
    bool stale = true;   // The scheduler has not been told of the others' latest bookings.
  };

  void Load(Books& books);
  void Note(const Books& owner, const std::vector<scheduler::Share>& shares, int sign);

  std::vector<scheduler::Node> nodes_;
  std::set<NodeName> draining_;
  std::set<std::string> group_labels_;
  std::map<ClusterId, Books> books_;
  spec::Resources growth_;  // Below zero where less is booked than at first.
  spec::Resources spare_;
  bool touched_ = false;  // An earlier decision has booked or freed room.
  int imports_ = 0;
  bool races_ = false;
  bool ran_short_ = false;
};

}  // namespace muster::plan
