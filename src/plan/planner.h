// Foresees a change by running the service's and the clusters' own decisions on copies of their
// state, with the real scheduler, ideal runners and virtual time. Does no I/O.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/snapshot.h"
#include "service/record.h"

namespace muster::plan {

struct Question {
  service::ServiceRecord record;   // As the change would leave it.
  std::vector<Snapshot> clusters;  // Each of the record's, but those that are being deleted.
  std::vector<scheduler::Node> nodes;
  std::optional<protocol::Drain> drain;
  std::map<std::string, std::string> descriptions;  // What imports have found, by application.
  Time now;
};

// Calls `checkpoint` often, which may throw to give up. Throws Refusal if there is no such node to
// drain.
[[nodiscard]] Plan Foresee(const Question& question, const std::function<void()>& checkpoint);

}  // namespace muster::plan
