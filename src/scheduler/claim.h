// The room that a waiting gang is gathering.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "scheduler/demand.h"

namespace muster::scheduler {

// A gang claims the place that it is closest to having. Since no one may take what is free there,
// it only ever comes closer. But what is in its way there may never leave, so it also watches where
// room comes free, and from time to time turns to those nodes, waiting twice as long each time.
class Claim {
 public:
  // Where the gang would go in `cleared`, which is `present` without all that may leave. Empty if
  // it would not fit even there. Leaves both as it found them.
  [[nodiscard]] std::vector<Share> Stake(const Demand& demand, Room& present, Room& cleared) const;

  // Call it while `room` still holds them.
  void NoteRelease(const Demand& demand, const std::vector<Share>& released, const Room& room);

 private:
  std::set<NodeName> favoured_;
  std::set<NodeName> turning_over_;
  std::int64_t releases_ = 0;
  std::int64_t next_turn_at_ = 8;
};

}  // namespace muster::scheduler
