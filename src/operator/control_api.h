// The control API's routes. docs/control-api.md describes them.
#pragma once

#include <string>
#include <vector>

#include "operator/dashboard_routes.h"
#include "operator/editor.h"
#include "operator/router.h"

namespace muster::service {

class ControlApi {
 public:
  struct Parts {
    Supervisor& supervisor;
    Editor& editor;
    const ChangeStore& changes;
    Console& console;
    std::string session;             // Tells this service from others.
    std::vector<Route> more_routes;  // The platform's, for logs and nodes.
    net::Callback shut_down;
  };

  ControlApi(net::Loop& loop, Fd listener, std::string token, Parts parts);

  // Answers those who asked for the shutdown.
  void OnStopped(const net::HttpResponse& response = {});

 private:
  std::vector<Route> Routes();

  void GetStatus(Call call);
  void GetRayApplications(Call call);
  void PutRayApplications(Call call);
  void DeleteRayApplications(Call call);
  void Deploy(Call call);
  void RunApp(Call call);
  void DeleteApp(Call call);
  void GetHistory(const Call& call) const;
  void GetEarlierConfig(const Call& call) const;
  void RollBack(Call call);
  void Resize(Call call);

  Parts parts_;
  std::vector<net::Respond> awaiting_stop_;
  net::Timer stop_patience_;
  DashboardRoutes dashboard_;
  Router router_;
  net::HttpServer server_;
};

}  // namespace muster::service
