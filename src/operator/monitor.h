// Keeps the service's counts, and serves them: to Prometheus on the metrics port, and to the
// dashboard by a route. While nobody asks, all that it does is read the gateways once a step.
#pragma once

#include <optional>

#include "metrics/control_totals.h"
#include "metrics/meter_links.h"
#include "metrics/replica_scraper.h"
#include "metrics/request_totals.h"
#include "metrics/scrape_server.h"
#include "metrics/traffic_history.h"
#include "operator/router.h"
#include "operator/supervisor.h"

namespace muster::service {

class Monitor {
 public:
  // With no `listener`, there is no metrics port.
  Monitor(net::Loop& loop, const Platform& platform, Supervisor& supervisor, Fd listener);

  // Adds GET /traffic.
  [[nodiscard]] std::vector<Route> WithRoutes(std::vector<Route> routes) const;

 private:
  void AwaitStep();
  void ReadGateways(bool replicas, net::Callback on_done);
  void Collect(metrics::ScrapeServer::OnText on_text);
  [[nodiscard]] std::string Render();
  [[nodiscard]] metrics::Scene LastScene() const;
  // Also brings the totals in line with it.
  metrics::Scene Observe();

  net::Loop& loop_;
  const Platform& platform_;
  Supervisor& supervisor_;
  metrics::RequestTotals requests_;
  metrics::ControlTotals control_;
  metrics::TrafficHistory history_;
  metrics::MeterLinks gateways_;
  metrics::ReplicaScraper replicas_;
  net::Timer step_;
  std::optional<metrics::ScrapeServer> server_;
};

}  // namespace muster::service
