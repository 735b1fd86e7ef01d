// All that an operator does while it holds the Lease. It leaves everything running when it ends.
#pragma once

#include <string>
#include <vector>

#include "operator/control_api.h"
#include "operator/monitor.h"
#include "operator/plan_route.h"
#include "pod_operator/pod_logs.h"
#include "pod_operator/pod_platform.h"
#include "pod_operator/pod_routes.h"
#include "pod_operator/spec_follower.h"
#include "pod_operator/status_writer.h"

namespace muster::service {

struct TenureOptions {
  std::string token;
  std::string control_key;
  std::string replica_key;
  Fd metrics_listener;
  net::Address metrics_address;  // As others reach it.
  bool after_outage = false;
  std::function<bool()> leading;
  // Another operator has taken over, or the resource is being deleted. The loop must not run on.
  net::Callback on_end;
};

// Whether its deletion has not begun.
bool IsLive(const kube::Json& resource);

class Tenure : Console {
 public:
  // Blocks, and throws Error. `resource` is the MusterService as it is now.
  Tenure(kube::Client& client, const Site& site, const kube::Json& resource, Fd listener,
         TenureOptions options);

 private:
  void OnResource(const kube::Json& resource);
  void OnChange();
  [[nodiscard]] std::vector<Route> OwnRoutes();
  void DeleteApplications();
  [[nodiscard]] kube::Json StatusAfter(const kube::Json& previous) const;

  // The log has it all.
  void Show(const api::Status&) override {}
  void Print(Severity, const std::string&) override {}

  net::Loop& loop_;
  const Site& site_;
  net::Callback on_end_;
  std::string apply_faults_;
  EventWriter events_;
  PodPlatform platform_;
  PodChanges changes_;
  Supervisor supervisor_;
  Editor editor_;
  SpecFollower follower_;
  StatusWriter status_;
  PodLogs logs_;
  PodRoutes routes_;
  PlanRoute plans_;
  Monitor monitor_;
  ControlApi api_;
  kube::Watch watch_;
};

}  // namespace muster::service
