// What one node has, and how much of it is booked.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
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
  spec::Labels labels;  // The scheduler adds spec::kNodeIdLabel.
};

// What one bundle holds.
struct Share {
  NodeName node;
  std::string group;
  spec::Resources resources;
  std::vector<int> gpus;  // Indexes on the node: whole devices, or the one that holds a fraction.
  bool runner = true;     // False for a member's further bundles, which are only room.

  auto operator<=>(const Share&) const = default;
};
MUSTER_FIELDS(Share, node, group, resources, gpus, runner)

[[nodiscard]] std::int64_t AmountOf(const spec::Resources& resources, const std::string& name);

// Stops at the largest amount there is. Requires: neither is negative.
[[nodiscard]] std::int64_t CappedSum(std::int64_t one, std::int64_t other);

enum class Gauge {
  kTotal,
  kFree,      // Below zero where more is held for waiting gangs than is free.
  kOnePiece,  // The most that one bundle can get. Less than kFree only for GPUs.
  kLeftover,  // The most that is left on one GPU that is in use.
};

class NodeRoom {
 public:
  explicit NodeRoom(Node node);

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] std::int64_t Read(Gauge gauge, const std::string& resource) const;

  // How many such bundles fit, but at most `limit`.
  [[nodiscard]] int Seats(const spec::Resources& bundle, int limit) const;

  // The ways to take `amount` that differ in what they leave, best first: the lowest free devices,
  // or for a fraction the fullest device that has room. Zero has one way, with no device.
  [[nodiscard]] std::vector<std::vector<int>> GpuChoices(std::int64_t amount) const;

  // What is left on each device that has some but not all of a GPU left, by index.
  [[nodiscard]] std::map<int, std::int64_t> PartGpus() const;
  [[nodiscard]] std::int64_t WholeGpus() const;

  // Takes the share if `sign` is 1, and returns it if it is -1.
  void Add(const Share& share, int sign);

 private:
  Node node_;
  // Neither keeps a zero.
  spec::Resources booked_;
  std::map<int, std::int64_t> gpus_booked_;
};

}  // namespace muster::scheduler
