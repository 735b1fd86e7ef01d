#include "core/autoscaling.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"
#include "core/advice.h"
#include "core/reconcile.h"
#include "core/rollout.h"

namespace muster::core {
namespace {

// Far above any `max_replicas`, and safe to multiply by a gang size.
constexpr double kMostGangs = 1e6;

// Counts are in gangs. A load that hovers about what they can take must not make them cycle, so
// growing takes a little more than that.
struct Demand {
  double needed = 0;
  double margin = 0;
  int current = 0;
  int serving = 0;
  bool loading = false;   // Gangs are starting.
  bool on_trial = false;  // The version has yet to prove itself.
  bool busy = false;      // A request is queued or running right now.
};

// Forgives the rounding of averages.
int RoundUp(double gangs) {
  return static_cast<int>(std::ceil(std::min(gangs, kMostGangs) - 1e-9));
}

Demand DemandOf(const Scope& scope, const spec::Autoscaling& config) {
  const Deployment& deployment = scope.deployment;
  const double target = config.target_ongoing_requests;
  const double a_gang = target * TakersOf(deployment.Wanted()->launch);
  const auto busy = [](const auto& entry) { return entry.second.ongoing() > 0; };
  return {.needed = *LoadOf(deployment, scope.turn.now) / a_gang,
          .margin = std::min(0.25, target / 10) / a_gang,
          .current = deployment.WantedSlots(),
          .serving = deployment.WantedSlots() - deployment.CountOf(kVacant),
          .loading = deployment.Any(kStarting),
          .on_trial = !deployment.Proven() && !deployment.record.halted,
          .busy = std::ranges::any_of(deployment.autoscaler.loads, busy)};
}

// A policy names the need itself. One that does not leaves the count as it is.
Demand Advised(Demand demand, const Deployment& deployment) {
  const std::optional<double>& replicas = deployment.autoscaler.advice.replicas;
  demand.needed = replicas ? *replicas / deployment.Wanted()->launch.GangSize() : demand.current;
  demand.margin = 0;
  return demand;
}

int DesiredGangs(const Demand& demand, const spec::Autoscaling& config) {
  const auto [needed, margin, current, serving, loading, on_trial, busy] = demand;
  if (current == 0) return busy ? std::max(1, RoundUp(config.upscaling_factor)) : 0;
  // The load on gangs that have yet to serve says nothing of how many are needed.
  if (serving == 0 && (loading || needed > current)) return current;
  if (needed > current + margin) {
    return std::max(current, RoundUp(serving + (config.upscaling_factor * (needed - serving))));
  }
  // The last gang goes in a step of its own, which must not pass for the success of a release.
  const bool keeps_one = current > 1 || busy || needed > 0 || on_trial;
  const int fewest = std::max(RoundUp(needed), keeps_one ? 1 : 0);
  if (fewest >= current) return current;
  const int smoothed =
      RoundUp(std::max(0.0, current + (config.downscaling_factor * (needed - current))));
  return std::clamp(smoothed, fewest, current - 1);
}

Duration DelayOf(int from, int to, const spec::Autoscaling& config) {
  if (from == 0) return Duration::zero();
  if (to > from) return config.upscale_delay;
  return to > 0 ? config.downscale_delay
                : config.downscale_to_zero_delay.value_or(config.downscale_delay);
}

// From when a low load can be believed: a new controller must first hear every gateway out. Absent
// while one has said nothing.
std::optional<Time> InformedAt(const Scope& scope, const spec::Autoscaling& config) {
  Time informed_at;
  const auto& loads = scope.deployment.autoscaler.loads;
  if (loads.size() < scope.turn.state.routing.gateways.size()) return std::nullopt;
  for (const auto& [gateway, history] : loads) {
    // Its first report of a whole period takes a moment to arrive.
    informed_at = std::max(informed_at, history.since() + (2 * LoadPeriodOf(config)));
  }
  return informed_at;
}

std::string CauseOfResize(const Scope& scope, int from) {
  if (from == 0) return "a request waits";
  if (const auto& advised = scope.deployment.autoscaler.advice.replicas) {
    return fmt::format("its policy asks for {:g}", *advised);
  }
  return fmt::format("{:.1f} requests are ongoing", *LoadOf(scope.deployment, scope.turn.now));
}

void Apply(Scope& scope, const Sizing& sizing, int from, int to) {
  Deployment& deployment = scope.deployment;
  const std::string cause = CauseOfResize(scope, from);
  (to > from ? deployment.autoscaler.grew_at : deployment.autoscaler.shrank_at) = scope.turn.now;
  scope.Announce(
      Severity::kInfo, "autoscaled",
      fmt::format("Deployment '{}' goes from {} to {}, since {}.",
                  deployment.Wanted()->launch.deployment, from, Count(to, "replica"), cause));
  Resize(scope, sizing, Resizer::kAutoscaler);
  scope.deployment.autoscaler.trend.reset();
  Reconcile(scope);
}

void FollowLoad(Scope& scope, const spec::Autoscaling& config) {
  Deployment& deployment = scope.deployment;
  const spec::Deployment& version = *deployment.Wanted();
  Sizing sizing = deployment.record.sizing;
  Demand demand = DemandOf(scope, config);
  if (FollowsPolicy(scope.app, deployment)) demand = Advised(demand, deployment);
  sizing.autoscaled = DesiredGangs(demand, config) * version.launch.GangSize();
  deployment.autoscaler.desired_replicas = sizing.autoscaled;
  const int from = deployment.WantedReplicas();
  const int to = ReplicasOf(version, sizing);
  sizing.autoscaled = to;

  std::optional<Trend>& trend = deployment.autoscaler.trend;
  const std::optional<Time> earliest = to > from ? Time() : InformedAt(scope, config);
  if (to == from || !earliest) return trend.reset();
  if (!trend || trend->rising != (to > from))
    trend = {.rising = to > from, .since = scope.turn.now};
  const Time due = std::max(trend->since + DelayOf(from, to, config), *earliest);
  if (scope.turn.now < due) return scope.turn.state.scaling_alarms.Set(scope.id(), due);
  Apply(scope, sizing, from, to);
}

}  // namespace

const spec::Autoscaling* AutoscalingOf(const Deployment& deployment) {
  const spec::Deployment* wanted = deployment.Wanted();
  return wanted != nullptr && wanted->policy.autoscaling ? &*wanted->policy.autoscaling : nullptr;
}

std::optional<double> LoadOf(const Deployment& deployment, Time now) {
  const spec::Autoscaling* config = AutoscalingOf(deployment);
  if (config == nullptr) return std::nullopt;
  double load = 0;
  for (const auto& [gateway, history] : deployment.autoscaler.loads) {
    load += history.Load(*config, now);
  }
  return load;
}

void NoteLoad(Scope& scope, const GatewayLoad& load) {
  const spec::Autoscaling* config = AutoscalingOf(scope.deployment);
  if (config == nullptr) return;
  const Time now = scope.turn.now;
  auto& history = scope.deployment.autoscaler.loads.try_emplace(load.gateway, now).first->second;
  history.Add(load.report, *config, now);
}

void Autoscale(Scope& scope) {
  const spec::Autoscaling* config = AutoscalingOf(scope.deployment);
  if (config == nullptr) return;
  FollowLoad(scope, *config);
  const auto fading = [&](const auto& entry) {
    return entry.second.Fading(*config, scope.turn.now);
  };
  if (std::ranges::any_of(scope.deployment.autoscaler.loads, fading)) WatchLoad(scope);
}

void WatchLoad(Scope& scope) {
  Autoscaler& autoscaler = scope.deployment.autoscaler;
  const spec::Autoscaling* config = AutoscalingOf(scope.deployment);
  if (!FollowsPolicy(scope.app, scope.deployment)) autoscaler.advice = {};
  if (config == nullptr) {
    // Once gateways stop reporting, what they last said must not be trusted later.
    autoscaler.loads.clear();
    autoscaler.desired_replicas.reset();
    return autoscaler.trend.reset();
  }
  scope.turn.state.scaling_alarms.Set(scope.id(), scope.turn.now + LoadPeriodOf(*config));
}

bool HeldAtZero(const Deployment& deployment) {
  if (deployment.Wanted() == nullptr || deployment.WantedReplicas() > 0) return false;
  return AutoscalingOf(deployment) == nullptr || deployment.record.sizing.capacity == 0;
}

}  // namespace muster::core
