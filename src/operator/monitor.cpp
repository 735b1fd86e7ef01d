#include "operator/monitor.h"

#include <functional>
#include <memory>
#include <utility>

#include "metrics/families.h"
#include "operator/api_requests.h"
#include "operator/traffic_view.h"

namespace muster::service {

Monitor::Monitor(net::Loop& loop, const Platform& platform, Supervisor& supervisor, Fd listener)
    : loop_(loop),
      platform_(platform),
      supervisor_(supervisor),
      history_(loop.Now()),
      gateways_(loop, {.on_report =
                           [this](const std::string& gateway, const protocol::MeterReport& report) {
                             requests_.Add(gateway, report);
                             history_.Add(report);
                           },
                       .on_lost = [this](const std::string& gateway) { requests_.Lose(gateway); }}),
      replicas_(loop),
      step_(loop) {
  if (listener) {
    server_.emplace(loop, std::move(listener), std::bind_front(&Monitor::Collect, this));
  }
  gateways_.SetGateways(platform_.Gateways());
  AwaitStep();
}

std::vector<Route> Monitor::WithRoutes(std::vector<Route> routes) const {
  const auto traffic = [this](const Call& call) {
    const metrics::Presence presence(LastScene());
    call.respond(JsonResponse(TrafficJson(history_, presence.listed())));
  };
  routes.push_back({"GET", MusterPath("/traffic"), traffic});
  return routes;
}

void Monitor::AwaitStep() {
  step_.After(history_.end() + metrics::TrafficHistory::kStep - loop_.Now(), [this] {
    ReadGateways(/*replicas=*/false, [this] {
      Observe();
      history_.Advance(loop_.Now(), requests_);
      AwaitStep();
    });
  });
}

void Monitor::ReadGateways(bool replicas, net::Callback on_done) {
  gateways_.SetGateways(platform_.Gateways());
  gateways_.Read(replicas, std::move(on_done));
}

// The three sources are asked at once, so that a scrape takes as long as the slowest.
void Monitor::Collect(metrics::ScrapeServer::OnText on_text) {
  const auto unanswered = std::make_shared<int>(3);
  const auto on_answer = [this, unanswered, on_text = std::move(on_text)] {
    if (--*unanswered == 0) on_text(Render());
  };
  ReadGateways(/*replicas=*/true, on_answer);
  replicas_.Refresh(LastScene(), on_answer);
  supervisor_.RequestStatus([on_answer](const ServiceStatus&) { on_answer(); });
}

std::string Monitor::Render() {
  const metrics::Scene scene = Observe();
  metrics::Exposition out;
  metrics::AddRequestFamilies(scene, platform_.Gateways(), requests_, out);
  metrics::AddDeploymentFamilies(scene, control_, out);
  metrics::AddClusterFamilies(scene, control_, out);
  replicas_.AddTo(out);
  return out.Text();
}

metrics::Scene Monitor::LastScene() const {
  const ServiceStatus status = supervisor_.LastStatus();
  metrics::Scene scene{.overview = status.overview, .tally = platform_.tally()};
  for (const ClusterOverview& cluster : status.overview.clusters) {
    const ControllerReport report = status.ReportOf(cluster.id);
    const bool answers = status.controllers.contains(cluster.id) && report.error.empty();
    scene.clusters.push_back({cluster, report.status, answers});
  }
  for (const spec::Submission& app : platform_.record().intent.apps) {
    scene.routes[app.config.name] = app.config.route_prefix.value_or("");
  }
  return scene;
}

metrics::Scene Monitor::Observe() {
  metrics::Scene scene = LastScene();
  requests_.KeepOnly(scene);
  control_.Observe(scene);
  return scene;
}

}  // namespace muster::service
