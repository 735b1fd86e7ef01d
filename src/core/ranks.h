// The consecutive ranks that one gang holds. They name its slot.
#pragma once

#include <algorithm>
#include <compare>

#include "base/fields.h"

namespace muster::core {

// Slots of different sizes are different slots, and may overlap while `gang_size` changes.
struct Ranks {
  int count = 1;  // The gang size. It comes first, so that the slots of one size sort together.
  int first = 0;  // A multiple of `count`.

  static Ranks Around(int rank, int count) { return {count, rank - (rank % count)}; }

  [[nodiscard]] int end() const { return first + count; }
  [[nodiscard]] int SharedWith(const Ranks& other) const {
    return std::max(0, std::min(end(), other.end()) - std::max(first, other.first));
  }

  auto operator<=>(const Ranks&) const = default;
};
MUSTER_FIELDS(Ranks, count, first)

}  // namespace muster::core
