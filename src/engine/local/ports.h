// Ports for user processes. They lie below the ephemeral range, so that no outgoing connection
// takes one while its server is still loading.
#pragma once

#include <optional>
#include <set>

#include "base/fd.h"

namespace muster::engine {

// Keeps every other Muster on this machine off `port` for as long as it is open. Empty if another
// has claimed the port, or if it cannot be bound.
Fd ClaimPort(int port);

struct ClaimedPort {
  int port = 0;
  Fd claim;
};

// Goes round the range from a random start, so that a freed port is the last to be used again.
class PortPicker {
 public:
  PortPicker();

  // Empty if every port is booked or taken.
  std::optional<ClaimedPort> Pick(const std::set<int>& booked);

 private:
  int first_;
  int offset_;
};

}  // namespace muster::engine
