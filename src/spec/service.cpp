// When a service's cluster is replaced: a manifest's `spec`, or a config's `service`.

#include "spec/service.h"

#include <fmt/core.h>

#include "spec/manifest.h"
#include "spec/rules.h"

namespace muster::spec {
namespace {

constexpr int kMaxFailoverAttempts = 100;

void ReadThreshold(const Field& field, std::optional<Duration>& limit) {
  const Value& value = field.value();
  limit.reset();
  if (value.kind == Kind::kNull || PlainScalar(value.text).json == "false") return;
  const auto seconds = ParseNumber(value.IsNumber() ? value.json : value.text);
  if (!seconds || *seconds < 0) {
    field.Expected("a number of seconds, or 'off'");
  } else {
    SecondsOrNever(limit)(field);
  }
}

void ReadUpgradeOptions(const Field& field, UpgradeStrategy& upgrade) {
  field.ReadKeys({
      {"maxSurgePercent", Integer(upgrade.max_surge_percent, 1, 100)},
      {"stepSizePercent", Integer(upgrade.step_size_percent, 1, 100)},
      {"intervalSeconds", Seconds(upgrade.interval, kMillisecond)},
      {"gatewayClassName", NoEffect("Muster's own gateway splits the traffic")},
  });
  const auto step = field.Find("stepSizePercent");
  if (!step) {
    upgrade.step_size_percent = upgrade.max_surge_percent;
  } else if (!step->value().faulty && upgrade.step_size_percent > upgrade.max_surge_percent) {
    step->Expected(fmt::format("at most 'maxSurgePercent' ({})", upgrade.max_surge_percent));
  }
}

void ReadUpgradeStrategy(const Field& field, UpgradeStrategy& upgrade) {
  const Rule type =
      OneOf(upgrade.type, {{"NewCluster", UpgradeType::kNewCluster},
                           {"NewClusterWithIncrementalUpgrade", UpgradeType::kIncremental},
                           {"None", UpgradeType::kNone}});
  if (field.value().IsScalar()) {
    type(field);
    return;
  }
  field.ReadKeys({
      {"type", type},
      {"clusterUpgradeOptions", With(ReadUpgradeOptions, upgrade)},
      Misplaced("maxSurgePercent", "under 'clusterUpgradeOptions'"),
      Misplaced("stepSizePercent", "under 'clusterUpgradeOptions'"),
      Misplaced("intervalSeconds", "under 'clusterUpgradeOptions'"),
  });
  const auto options = field.Find("clusterUpgradeOptions");
  if (options && upgrade.type != UpgradeType::kIncremental) {
    options->Warn("has no effect unless 'type' is NewClusterWithIncrementalUpgrade");
  }
}

}  // namespace

void ReadService(Host host, const Field& field, ServeConfig& config) {
  ServiceOptions& service = config.service;
  const auto for_pods = [host](Rule rule, std::string_view reason) {
    return host == Host::kPods ? std::move(rule) : NoEffect(reason);
  };
  const auto read_kubernetes = [&](const Field& keys) {
    ReadKubernetes(keys, config.cluster.pods, service.front_door);
  };
  const Rule written_by_muster = NoEffect("it counts only in the resource that Kubernetes holds");
  field.ReadKeys({
      {"serviceUnhealthySecondThreshold", With(ReadThreshold, service.app_unhealthy_limit),
       Use::kTakesNull},
      {"deploymentUnhealthySecondThreshold",
       With(ReadThreshold, service.controller_unreachable_limit), Use::kTakesNull},
      {"maxFailoverAttempts", Integer(service.max_failover_attempts, 1, kMaxFailoverAttempts)},
      {"failoverPauseSeconds", Seconds(service.failover_pause, 0)},
      {"upgradeStrategy", With(ReadUpgradeStrategy, service.upgrade)},
      {"rayClusterDeletionDelaySeconds", Seconds(service.deletion_delay, 0)},
      {"suspend", Boolean(service.suspend)},
      {"rayClusterConfig", [](const Field&) {}},
      {"kubernetes", for_pods(read_kubernetes, "this service runs on one machine")},
      {"serveService", for_pods(With(ReadServiceObject, service.front_door.serve_service),
                                "the gateway listens where 'http_options' says")},
      {"excludeHeadPodFromServeSvc", NoEffect("there is no head Pod", {"false"})},
      {"managedBy", NoEffect("Muster manages the service itself")},
      {"serveConfig", Unsupported("the first format of Serve configs")},
      {kRestartedAt, written_by_muster},
      {kPickledApplications, written_by_muster},
      Misplaced("serveConfigV2", "to the 'spec' of a RayService"),
  });
  field.value().Erase(kRestartedAt);
  field.value().Erase(kPickledApplications);
  if (const auto cluster = field.Find("rayClusterConfig"))
    ReadClusterConfig(host, *cluster, config);
}

}  // namespace muster::spec
