// Follows one cluster's routes, and notes where they are ever empty. It has no requests and reports
// no load, so that the autoscaler leaves every count as it is.
#pragma once

#include <map>
#include <set>

#include "core/state.h"

namespace muster::plan {

struct Gaps {
  std::set<int> ranks;  // Each lost its holder while it was wanted and had no other.
  bool whole = false;   // The last replica that took requests left the routes.
};

class ModelGateway {
 public:
  // `state` is as the step that sent the update left it.
  void Take(const protocol::RouteUpdate& update, const core::State& state);

  [[nodiscard]] Gaps GapsOf(const core::DeploymentId& deployment) const;

 private:
  struct Table {
    std::map<int, Epoch> holders;  // By slot.
    Gaps gaps;
  };

  std::map<core::DeploymentId, Table> tables_;
};

}  // namespace muster::plan
