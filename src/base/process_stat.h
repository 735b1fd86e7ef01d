// What /proc says about one process. Private to base/.
#pragma once

#include <cstdint>
#include <optional>

namespace muster {

struct ProcessStat {
  bool ended = false;  // A zombie: only its exit status is left.
  int parent = 0;
  int session = 0;
  std::uint64_t start_ticks = 0;
};

// Empty if there is no such process. Throws Error if it cannot tell, for lack of descriptors.
std::optional<ProcessStat> ReadProcessStat(int pid);

}  // namespace muster
