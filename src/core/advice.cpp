#include "core/advice.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "core/autoscaling.h"
#include "core/identity.h"

namespace muster::core {
namespace {

std::vector<protocol::Peer> ServingReplicas(const State& state, const Deployment& deployment) {
  std::vector<protocol::Peer> replicas;
  for (const auto& [ranks, slot] : deployment.slots) {
    if (!slot.serving) continue;
    for (int number = 0; const Member& member : slot.serving->members) {
      replicas.push_back({ReplicaIdOf(state.cluster, slot.serving->epoch(), number++),
                          member.seat.host, member.seat.port});
    }
  }
  return replicas;
}

protocol::ScalingContext ContextOf(const State& state, const Deployment& deployment, Time now) {
  const spec::Deployment& version = *deployment.Wanted();
  Sizing boundless = deployment.record.sizing;
  boundless.autoscaled = version.policy.autoscaling->max_replicas;
  protocol::ScalingContext context{.deployment = version.launch.deployment,
                                   .config = *version.policy.autoscaling,
                                   .target = deployment.WantedReplicas(),
                                   .fewest = FewestReplicasOf(version, deployment.record.sizing),
                                   .most = ReplicasOf(version, boundless),
                                   .running = ServingReplicas(state, deployment),
                                   .requests = *LoadOf(deployment, now),
                                   .grew_at = deployment.autoscaler.grew_at,
                                   .shrank_at = deployment.autoscaler.shrank_at};
  const double gangs = static_cast<double>(context.running.size()) / version.launch.GangSize();
  const double room = gangs * TakersOf(version.launch) * version.tuning.max_ongoing_requests;
  context.queued = std::max(0.0, context.requests - room);
  return context;
}

void Advise(Scope scope, Advice advice) {
  Advice& present = scope.deployment.autoscaler.advice;
  if (present.fault.empty() && !advice.fault.empty()) {
    scope.Announce(Severity::kWarning, "policy_failed",
                   fmt::format("Deployment '{}' keeps its size. {}",
                               scope.deployment.Wanted()->launch.deployment, advice.fault));
  }
  present = std::move(advice);
  Autoscale(scope);
}

}  // namespace

bool FollowsPolicy(const App& app, const Deployment& deployment) {
  const spec::Autoscaling* config = AutoscalingOf(deployment);
  return config != nullptr && (config->policy || app.intent.submission.config.autoscaling_policy);
}

protocol::ScalingQuestion QuestionFor(const State& state, const App& app, Time now) {
  protocol::ScalingQuestion question{.app = app.name(),
                                     .app_policy = app.intent.submission.config.autoscaling_policy};
  for (const auto& [row, deployment] : app.deployments) {
    if (FollowsPolicy(app, deployment)) {
      question.contexts.push_back(ContextOf(state, deployment, now));
    }
  }
  return question;
}

void TakeAdvice(Turn& turn, App& app, const protocol::ScalingAnswer& answer) {
  for (const auto& [row, deployment] : app.deployments) {
    if (!FollowsPolicy(app, deployment)) continue;
    const std::string& name = deployment.Wanted()->launch.deployment;
    Advice advice;
    if (answer.faults.contains(name)) {
      advice.fault = answer.faults.at(name);
    } else if (answer.counts.contains(name)) {
      advice.replicas = std::max(0.0, answer.counts.at(name));
    }
    Advise(Scope(turn, app, row), std::move(advice));
  }
}

void WithdrawAdvice(Turn& turn, App& app, const std::string& fault) {
  for (const auto& [row, deployment] : app.deployments) {
    if (FollowsPolicy(app, deployment)) Advise(Scope(turn, app, row), {.fault = fault});
  }
}

}  // namespace muster::core
