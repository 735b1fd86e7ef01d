// The body of GET /traffic. docs/control-api.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fields.h"

namespace muster::service::api {

// The lists have one length, and the oldest step first.
struct DeploymentTraffic {
  std::string app;
  std::string deployment;
  std::vector<double> rate;  // A second, as is the next.
  std::vector<double> errors;
  std::vector<std::optional<double>> p50_ms;
  std::vector<std::optional<double>> p99_ms;
  std::vector<int> queued;
  std::vector<int> ongoing;
};
MUSTER_FIELDS(DeploymentTraffic, app, deployment, rate, errors, p50_ms, p99_ms, queued, ongoing)

struct Traffic {
  double step_s = 0;
  double end = 0;  // Of the last step, in seconds since 1970.
  std::vector<DeploymentTraffic> deployments;
};
MUSTER_FIELDS(Traffic, step_s, end, deployments)

}  // namespace muster::service::api
