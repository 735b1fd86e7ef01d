// A running service, from the start of its processes to their end.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operator/control_api.h"
#include "operator/editor.h"
#include "operator/local_changes.h"
#include "operator/local_platform.h"
#include "operator/monitor.h"
#include "operator/plan_route.h"
#include "operator/startup.h"
#include "operator/teardown.h"

namespace muster::service {

class Operator {
 public:
  Operator(net::Loop& loop, Startup startup, Console& console);

  // Runs the loop until the service has stopped. Throws Error if that was for a failure.
  void Run();

  // Stops the replicas gracefully, then ends every process.
  void Stop(Config config);

  // SIGINT forgets the config, the others keep it. A second SIGINT skips the graceful part.
  void OnSignal(int signal);

 private:
  std::vector<Route> LocalRoutes();
  void OnChange();
  void JudgeFirst(const ServiceStatus& status);
  void TearDown();
  void Attempt(const std::function<void()>& step);

  net::Loop& loop_;
  Console& console_;
  std::unique_ptr<ServiceState> state_;
  std::optional<std::int64_t> first_revision_;  // While its fate is open.
  std::string failure_;

  std::optional<Config> stopping_;
  bool torn_down_ = false;

  Fd control_listener_;
  LocalPlatform platform_;
  LocalChanges changes_;
  Supervisor supervisor_;
  Editor editor_;
  PlanRoute plans_;
  Monitor monitor_;
  ControlApi api_;
};

}  // namespace muster::service
