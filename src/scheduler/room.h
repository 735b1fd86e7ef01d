// What the nodes have, and how much of it is booked.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "spec/model.h"

namespace muster::scheduler {

inline constexpr const char* kGpu = "GPU";

struct Node {
  NodeName name;
  spec::Resources resources;
  bool draining = false;
};

// What one runner holds.
struct Share {
  NodeName node;
  std::string group;
  spec::Resources resources;
  std::vector<int> gpus;  // Indexes on the node: whole devices, or the one that holds a fraction.

  auto operator<=>(const Share&) const = default;
};
MUSTER_FIELDS(Share, node, group, resources, gpus)

[[nodiscard]] std::int64_t AmountOf(const spec::Resources& resources, const std::string& name);

class NodeRoom {
 public:
  explicit NodeRoom(Node node) : node_(std::move(node)) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] int RunnersOf(const std::string& group) const;

  // The first resource of which too little is free, if there is one.
  [[nodiscard]] std::optional<std::string> Lacks(const spec::Resources& bundle) const;

  // The lowest free devices; for a fraction, the fullest device that has room. Empty if `amount`
  // is zero or does not fit.
  [[nodiscard]] std::vector<int> ChooseGpus(std::int64_t amount) const;
  [[nodiscard]] bool GpuInUse(int index) const { return gpus_booked_.contains(index); }

  void Take(const Share& share) { Add(share, 1); }
  void Return(const Share& share) { Add(share, -1); }

 private:
  void Add(const Share& share, int sign);

  Node node_;
  // None of these keeps a zero.
  spec::Resources booked_;
  std::map<int, std::int64_t> gpus_booked_;
  std::map<std::string, std::int64_t> runners_by_group_;
};

using Room = std::map<NodeName, NodeRoom>;

// Requires: each share's node is in `room`.
void Take(Room& room, const std::vector<Share>& shares);
void Return(Room& room, const std::vector<Share>& shares);

}  // namespace muster::scheduler
