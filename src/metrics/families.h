// Every metric of Muster's own, with its name and labels. docs/metrics.md lists them.
#pragma once

#include "metrics/control_totals.h"
#include "metrics/exposition.h"
#include "metrics/meter_links.h"
#include "metrics/request_totals.h"
#include "metrics/scene.h"

namespace muster::metrics {

// What the gateways count: Ray Serve's proxy, router and replica metrics.
void AddRequestFamilies(const Scene& scene, const GatewaySites& gateways,
                        const RequestTotals& totals, Exposition& out);

// Applications, deployments, ranks and gangs.
void AddDeploymentFamilies(const Scene& scene, const ControlTotals& totals, Exposition& out);

// The service, its clusters and their tasks.
void AddClusterFamilies(const Scene& scene, const ControlTotals& totals, Exposition& out);

// `cluster_id` and `role`. Many Prometheus servers have a label `cluster` of their own.
[[nodiscard]] Labels ClusterLabels(const ClusterScene& cluster, const Labels& others = {});

}  // namespace muster::metrics
