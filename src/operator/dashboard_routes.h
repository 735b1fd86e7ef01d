// What the control port has for the dashboard: its files, its sign-in, and what it polls.
#pragma once

#include <string>
#include <vector>

#include "operator/router.h"
#include "operator/sign_in.h"
#include "operator/supervisor.h"

namespace muster::service {

class DashboardRoutes {
 public:
  DashboardRoutes(net::Loop& loop, std::string token, const Supervisor& supervisor);

  // Adds its own, and lets a session use those of `routes` that the page needs.
  void AddTo(std::vector<Route>& routes);

 private:
  void IssueTicket(const Call& call);
  void IssueSession(const Call& call) const;
  void GetSummary(const Call& call) const;
  void GetRoster(const Call& call) const;

  net::Loop& loop_;
  const Supervisor& supervisor_;
  SignIn sign_in_;
};

}  // namespace muster::service
