// Finds nodes and GPUs for all the bundles of a request, if there is a way.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/demand.h"

namespace muster::scheduler {

// Equal bundles never need a second try. Unequal ones are tried in every arrangement that differs,
// up to these limits. A step is one bundle put on a node, or one node compared with another.
inline constexpr int kMaxSearchSteps = 50'000;
inline constexpr std::size_t kMaxSearchedBundles = 256;

struct Placement {
  std::optional<std::vector<Share>> shares;  // One a bundle, in their order.
  bool gave_up = false;                      // It reached a limit, so there may be a way.
  std::size_t tier = 0;
};

// Decides which of several ways is found, and never whether one is.
class Taste {
 public:
  virtual ~Taste() = default;

  // Leaves the best of `nodes` for the first of the bundles that are `left`. `used` counts those
  // that have been placed.
  virtual void Narrow(NodeSet& nodes, std::span<const Lot* const> left, const Tally& used) = 0;

  // Each share that is put down is taken up again, the last one first.
  virtual void OnPut(NodeIndex node, const Share& share) = 0;
  virtual void OnTakenUp(NodeIndex node, const Share& share) = 0;
};

// Uses only `nodes`, and leaves `room` as it found it. Ties go to the first node by name.
// `strategy` stands in for the demand's own.
[[nodiscard]] Placement Search(const Demand& demand, spec::Strategy strategy, const NodeSet& nodes,
                               Room& room, Taste& taste);

}  // namespace muster::scheduler
