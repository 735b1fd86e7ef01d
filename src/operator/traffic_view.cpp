#include "operator/traffic_view.h"

#include <cmath>

#include "base/json.h"
#include "operator/traffic_types.h"

namespace muster::service {
namespace {

// More digits would only make the body longer.
double ToThousandths(double value) { return std::round(value * 1000) / 1000; }

std::optional<double> ToThousandths(std::optional<double> value) {
  return value ? std::optional(ToThousandths(*value)) : std::nullopt;
}

}  // namespace

std::string TrafficJson(const metrics::TrafficHistory& history,
                        const std::set<metrics::DeploymentKey>& deployments) {
  api::Traffic body{.step_s = ToSeconds(metrics::TrafficHistory::kStep),
                    .end = ToSeconds(history.end().time_since_epoch())};
  for (const metrics::DeploymentKey& key : deployments) {
    api::DeploymentTraffic view{.app = key.app, .deployment = key.deployment};
    for (const metrics::TrafficPoint& point : history.PointsOf(key)) {
      view.rate.push_back(ToThousandths(point.rate));
      view.errors.push_back(ToThousandths(point.errors));
      view.p50_ms.push_back(ToThousandths(point.p50_ms));
      view.p99_ms.push_back(ToThousandths(point.p99_ms));
      view.queued.push_back(point.queued);
      view.ongoing.push_back(point.running);
    }
    body.deployments.push_back(std::move(view));
  }
  return ToJson(body);
}

}  // namespace muster::service
