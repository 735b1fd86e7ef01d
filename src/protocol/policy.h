// Between a controller and the process that runs an application's autoscaling policies. These are
// the bodies of a Query (runner.h).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/runner.h"

namespace muster::protocol {

struct ScalingContext {
  std::string deployment;
  spec::Autoscaling config;
  int target = 0;
  int fewest = 0;  // The bounds, under the present capacity.
  int most = 0;
  std::vector<Peer> running;
  double requests = 0;  // Over the look-back period.
  double queued = 0;    // As many of them as the running replicas have no room for.
  std::optional<Time> grew_at;
  std::optional<Time> shrank_at;
};
MUSTER_FIELDS(ScalingContext, deployment, config, target, fewest, most, running, requests, queued,
              grew_at, shrank_at)

struct ScalingQuestion {
  std::string app;
  std::optional<spec::ScalingPolicy> app_policy;  // Takes the place of the deployments' own.
  std::vector<ScalingContext> contexts;
};
MUSTER_FIELDS(ScalingQuestion, app, app_policy, contexts)

// By deployment. One that is in neither map keeps its count.
struct ScalingAnswer {
  std::map<std::string, double> counts;
  std::map<std::string, std::string> faults;
};
MUSTER_FIELDS(ScalingAnswer, counts, faults)

}  // namespace muster::protocol
