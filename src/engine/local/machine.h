// The operator's side of the local engine: the nodes, and freeing a cluster with no controller.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "protocol/layout.h"
#include "spec/model.h"
#include "store/sqlite_store.h"

namespace muster::engine {

// This machine as one node named "local": the CPUs and memory that this process may use, and its
// NVIDIA GPUs, or those that CUDA_VISIBLE_DEVICES names, with their type as a label.
spec::Node DetectNode();

struct NodeState {
  spec::Node node;
  spec::Resources booked;
  int runners = 0;
  bool draining = false;
  std::optional<Time> drain_deadline;
};

// Changes are durable when a call returns; controllers learn of them by Engine::RefreshNodes.
// Every call throws Error with the cause if the ledger cannot be read or written.
class Machine {
 public:
  Machine(const protocol::Layout& layout, store::IfMissing if_missing);
  ~Machine();

  // By name.
  std::vector<NodeState> Nodes();

  // Makes these the only nodes. One that stays the same keeps its runners and its drain mark; one
  // whose resources changed counts as removed and added.
  void SetNodes(const std::vector<spec::Node>& nodes);

  // False if the name is taken.
  bool AddNode(const spec::Node& node);

  // These return false if there is no such node. What ran on a removed node is lost, and killed.
  bool RemoveNode(const NodeName& name);
  bool Drain(const NodeName& name, std::optional<Time> deadline);
  bool Undrain(const NodeName& name);

  // Kills all of the cluster's runners and their process trees, waits until they are gone and
  // frees their bookings, which the other clusters learn at once. Requires: its controller is dead.
  void FreeCluster(const ClusterId& cluster);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::engine
