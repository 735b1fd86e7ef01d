#include "sim/explained.h"

#include <algorithm>

#include "core/concerns.h"
#include "core/failure_concerns.h"
#include "sim/universe.h"

namespace muster::sim {
namespace {

using protocol::Concern;

void ExpectAppExplained(const protocol::AppStatus& app, const std::vector<Concern>& concerns) {
  const std::string& name = app.submission.config.name;
  const auto any = [&](const auto& matches) {
    return std::ranges::any_of(concerns,
                               [&](const Concern& one) { return one.app == name && matches(one); });
  };
  const bool failing =
      app.state == protocol::AppState::kUnhealthy || app.state == protocol::AppState::kDeployFailed;
  const Severity least = failing && !app.waits_for_room ? Severity::kWarning : Severity::kInfo;
  Expect(app.state == protocol::AppState::kRunning ||
             any([&](const Concern& one) { return one.severity >= least; }),
         "P7: {} is {}, and nothing says why", name, protocol::RayName(app.state));
  for (const protocol::DeploymentStatus& deployment : app.deployments) {
    for (const protocol::ReplicaStatus& replica : deployment.replicas) {
      const auto about_it = [&](const Concern& one) {
        return one.deployment == deployment.target.launch.deployment &&
               (one.kind == "halted" || std::ranges::binary_search(one.ranks, replica.rank));
      };
      const bool settled = replica.state == protocol::ReplicaState::kRunning;
      Expect(settled || any(about_it), "P7: {} is {}, and nothing says why", replica.id,
             protocol::RayName(replica.state));
    }
  }
}

}  // namespace

void ExpectExplained(const protocol::ClusterStatus& status) {
  for (const Concern& concern : status.concerns) {
    Expect(!concern.subject.empty() && concern.cause.size() > 1 && !concern.cure.empty(),
           "P7: a concern of the kind {} lacks a subject, a cause or a cure", concern.kind);
  }
  for (const protocol::AppStatus& app : status.apps) ExpectAppExplained(app, status.concerns);
}

void ExpectNothingToExplain(const core::State& state, const std::string& app, Time now) {
  for (const Concern& concern : core::ConcernsOf(state, now + core::kFailureMemory)) {
    Expect(concern.app != app || concern.kind == "held_at_zero",
           "P7: {} is settled, yet there is a concern: {}", app, concern.cause);
  }
}

}  // namespace muster::sim
