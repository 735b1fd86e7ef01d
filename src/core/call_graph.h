// Which deployments of an application call which, by the handles that their constructors get.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/state.h"

namespace muster::core {

// The deployments of `app` that a replica with this launch calls.
std::vector<Row> CalleesOf(const App& app, const spec::Launch& launch);

class CallGraph {
 public:
  enum class Callers {
    kWanted,   // The versions that slots are being filled with.
    kPresent,  // Those, and every gang that is not yet gone. That takes a scan.
  };

  CallGraph(const App& app, Callers callers);

  // Whether it has a caller to stay for. Each release is free of cycles, but two together may have
  // one, and the members of a cycle do not wait for each other if all of them are `leaving`.
  [[nodiscard]] bool IsNeeded(const Row& row, const std::set<Row>& leaving) const;

 private:
  std::map<Row, std::set<Row>> callees_;
  std::map<Row, std::set<Row>> possible_callees_;  // Those of versions that are not wanted, too.
};

}  // namespace muster::core
