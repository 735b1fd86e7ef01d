// What a replica says of its own metrics, which goes into everyone's scrape.

#include <string>

#include "base/error.h"
#include "metrics/replica_text.h"
#include "targets.h"

namespace muster::fuzz {

void ReplicaMetrics(std::string_view input) {
  const ReplicaId replica = "r";
  const auto families = metrics::ParseReplicaText(input, replica).families;
  std::string kept;
  for (const metrics::ReplicaFamily& family : families) {
    kept += "# HELP " + family.name + " " + family.help + "\n";
    kept += "# TYPE " + family.name + " " + family.type + "\n" + family.lines;
  }
  const metrics::ReplicaMetrics again = metrics::ParseReplicaText(kept, replica);
  Require(again.whole && again.families == families, "what is kept is valid as it stands");
  Require(metrics::ParseReplicaText(kept, "another").families.empty(),
          "no other replica could have said it");
}

}  // namespace muster::fuzz
