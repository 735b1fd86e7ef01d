// Whether one cluster answers clearly more requests with 5xx than another.
#pragma once

#include "base/fields.h"

namespace muster::service {

// Not whole numbers, since old replies fade.
struct Tally {
  double replies = 0;
  double server_errors = 0;

  bool operator==(const Tally&) const = default;
};
MUSTER_FIELDS(Tally, replies, server_errors)

[[nodiscard]] Tally operator+(const Tally& left, const Tally& right);

// The same rate with the weight of at most 100 replies, so that a good past hides no bad present.
[[nodiscard]] Tally Faded(const Tally& tally);

// Takes enough replies from both, and a difference that is large and beyond chance.
[[nodiscard]] bool ClearlyWorse(const Tally& candidate, const Tally& baseline);

}  // namespace muster::service
