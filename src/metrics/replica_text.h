// Reads what a replica says of its own metrics. One bad line would cost a whole scrape, so only
// what is known to be valid passes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"

namespace muster::metrics {

struct ReplicaFamily {
  std::string name;
  std::string help;
  std::string type;
  std::string lines;  // Whole samples. Never empty.

  bool operator==(const ReplicaFamily&) const = default;
};

struct ReplicaMetrics {
  std::vector<ReplicaFamily> families;
  bool whole = true;  // No line was left out.
};

// Keeps the samples that are well formed, belong to the counter, gauge or histogram above them, and
// are labelled with `replica`. So no two replicas' can collide, even if an address has changed
// hands.
[[nodiscard]] ReplicaMetrics ParseReplicaText(std::string_view text, const ReplicaId& replica);

}  // namespace muster::metrics
