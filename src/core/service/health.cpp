#include "service/health.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace muster::service {
namespace {

using Limit = std::optional<Duration>;
using std::chrono::seconds;

constexpr Duration kTick{1};

bool Above(Duration elapsed, const Limit& limit) { return limit && elapsed > *limit; }

// The most that a timer loses when the operator dies.
Duration GrainOf(Duration limit) {
  return std::clamp<Duration>(limit / 20, Duration(250), seconds(10));
}

// The most that passes before a hung controller's timer starts.
Duration ProbePeriodOf(Duration limit) {
  return std::clamp<Duration>(limit / 10, Duration(100), seconds(10));
}

// A controller that earlier operators could not reach has this long to answer the present one.
Duration HearingOf(Duration limit) { return std::min<Duration>(limit, seconds(5)); }

Duration Silence(const Watch& watch, Time now) {
  return watch.silent_since ? now - *watch.silent_since : Duration::zero();
}

Duration Unreachable(const Watch& watch, Time now) {
  return watch.evidence.unreachable + Silence(watch, now);
}

// A timer is stored by the grain, when it passes its limit, and when it is reset.
Duration ToStore(Duration stored, Duration elapsed, const Limit& limit) {
  if (!limit) return {};
  if (elapsed < stored) stored = {};
  if (Above(stored, limit)) return stored;
  return Above(elapsed, limit) || elapsed - stored >= GrainOf(*limit) ? elapsed : stored;
}

bool TimerRuns(const Watch& watch, const std::string& app) {
  return watch.seen && !watch.fault && watch.seen->apps.at(app).Ill();
}

}  // namespace

std::optional<std::string> WhyUnhealthy(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  if (const Limit& limit = is.options().controller_unreachable_limit;
      Above(Unreachable(watch, is.now), limit) &&
      (watch.fault || Silence(watch, is.now) > HearingOf(*limit))) {
    return fmt::format("the controller of cluster {} was unreachable for more than {} ({})",
                       cluster.id, InSeconds(*limit), watch.fault.value_or("it does not answer"));
  }
  if (!is.Current(cluster)) return std::nullopt;
  const Limit& limit = is.options().app_unhealthy_limit;
  for (const auto& [app, elapsed] : watch.evidence.apps) {
    if (!Above(elapsed, limit) || !TimerRuns(watch, app)) continue;
    return fmt::format("application '{}' of cluster {} was {} for more than {}", app, cluster.id,
                       protocol::RayName(watch.seen->apps.at(app).state), InSeconds(*limit));
  }
  return std::nullopt;
}

bool Recovered(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  return !Above(Unreachable(watch, is.now), is.options().controller_unreachable_limit) &&
         std::ranges::none_of(watch.evidence.apps, [&](const auto& app) {
           return Above(app.second, is.options().app_unhealthy_limit);
         });
}

std::vector<HealthTimer> TimersOf(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  std::vector<HealthTimer> timers;
  // A request that is only on its way starts no timer that people need to see.
  if (const Limit& limit = is.options().controller_unreachable_limit;
      limit &&
      (watch.fault || Unreachable(watch, is.now) >= std::min(GrainOf(*limit), Duration(1000)))) {
    timers.push_back({.elapsed = Unreachable(watch, is.now), .limit = *limit});
  }
  const Limit& limit = is.options().app_unhealthy_limit;
  if (!limit) return timers;
  for (const auto& [app, elapsed] : watch.evidence.apps) {
    const bool runs = TimerRuns(watch, app);
    const Duration unconfirmed = runs ? is.now - *watch.replied_at : Duration::zero();
    timers.push_back({app, elapsed + unconfirmed, *limit, !runs});
  }
  return timers;
}

std::optional<Time> NextCheckup(const Situation& is, const ClusterRecord& cluster) {
  const Watch& watch = is.memory.Of(cluster);
  Duration pause = Duration::max();
  if (const Limit& limit = is.options().controller_unreachable_limit) pause = ProbePeriodOf(*limit);
  const Limit& limit = is.options().app_unhealthy_limit;
  for (const auto& [app, elapsed] : watch.evidence.apps) {
    if (!limit || Above(elapsed, limit) || !TimerRuns(watch, app)) continue;
    pause = std::min({pause, GrainOf(*limit), *limit + kTick - elapsed});
  }
  if (pause == Duration::max()) return std::nullopt;
  return *watch.replied_at + pause;
}

void StoreEvidence(Turn& turn, ClusterRecord& cluster) {
  const Watch& watch = turn.is.memory.Of(cluster);
  const spec::ServiceOptions& options = turn.is.options();
  Evidence evidence{.unreachable =
                        ToStore(cluster.evidence.unreachable, Unreachable(watch, turn.is.now),
                                options.controller_unreachable_limit)};
  for (const auto& [app, elapsed] : watch.evidence.apps) {
    const Duration stored =
        ToStore(cluster.evidence.apps[app], elapsed, options.app_unhealthy_limit);
    if (stored > Duration::zero()) evidence.apps.emplace(app, stored);
  }
  cluster.evidence = std::move(evidence);
}

void WatchSilence(Turn& turn, const ClusterRecord& cluster) {
  const Watch& watch = turn.is.memory.Of(cluster);
  const Limit& limit = turn.is.options().controller_unreachable_limit;
  if (!limit || !watch.silent_since) return;
  const Time zero = *watch.silent_since - watch.evidence.unreachable;
  if (!turn.Reached(zero + *limit + kTick)) {
    turn.Reached(zero + cluster.evidence.unreachable + GrainOf(*limit));
  } else if (!watch.fault) {
    turn.Reached(*watch.silent_since + HearingOf(*limit) + kTick);
  }
}

}  // namespace muster::service
