#include "tasks/activity.h"

#include <algorithm>
#include <tuple>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/describe/enum_to_string.hpp>

#include "base/text.h"
#include "protocol/wording.h"
#include "tasks/actors.h"
#include "tasks/concerns.h"

namespace muster::tasks {
namespace {

constexpr std::size_t kMaxListed = 50;
constexpr std::size_t kMaxShownBytes = 500;
constexpr std::int64_t kMaxCounted = 1'000'000'000;

std::string Shown(std::string_view text) {
  return std::string(text.substr(0, std::min(text.find('\n'), kMaxShownBytes)));
}

std::int64_t Plausible(std::int64_t count) {
  return std::clamp<std::int64_t>(count, 0, kMaxCounted);
}

std::string WhyQueued(const State& state, const Driver& driver,
                      const protocol::TaskBacklog& tasks) {
  const Lease* lease = tasks.lease ? Find(driver.leases, *tasks.lease) : nullptr;
  const Claim* claim = lease != nullptr ? Find(state.claims, lease->epoch) : nullptr;
  if (claim == nullptr || !claim->wait) return "its workers are busy or starting";
  return protocol::WithCure(claim->wait->reason, claim->wait->cure);
}

// By name and reason.
using Counts = std::map<std::pair<std::string, std::string>, std::int64_t>;

std::vector<protocol::TaskCount> Largest(const Counts& counts) {
  std::vector<protocol::TaskCount> listed;
  for (const auto& [key, count] : counts) listed.push_back({key.first, count, key.second});
  std::ranges::sort(listed, [](const auto& a, const auto& b) {
    return std::tie(b.count, a.name, a.reason) < std::tie(a.count, b.name, b.reason);
  });
  listed.resize(std::min(listed.size(), kMaxListed));
  return listed;
}

protocol::ActorSummary SummaryOf(const State& state, const Actor& actor) {
  const protocol::ActorChanged view = ViewOf(state, actor);
  const std::string state_name =
      ConstantToSnakeCase(boost::describe::enum_to_string(view.state, ""));
  return {.name = Shown(NameOf(actor.record)),
          .state = boost::to_upper_copy(state_name),
          .node = view.worker ? view.worker->node : "",
          .restarts = view.incarnation,
          .reason = Shown(view.wait ? protocol::WithCure(view.wait->reason, view.wait->cure)
                                    : view.reason)};
}

// Those that wait come first, then those that have restarted, and the dead last.
std::vector<protocol::ActorSummary> ListActors(const State& state) {
  std::vector<const Actor*> actors;
  actors.reserve(state.actors.size());
  for (const auto& [id, actor] : state.actors) actors.push_back(&actor);
  std::ranges::sort(actors, {}, [&](const Actor* actor) {
    return std::tuple(actor->record.died_at.has_value(), !state.claims.contains(actor->epoch),
                      -actor->record.incarnation, std::string_view(actor->record.id));
  });
  actors.resize(std::min(actors.size(), kMaxListed));
  std::vector<protocol::ActorSummary> listed;
  listed.reserve(actors.size());
  for (const Actor* actor : actors) listed.push_back(SummaryOf(state, *actor));
  return listed;
}

protocol::TaskSummary SummaryOf(const State& state) {
  Counts waiting;
  Counts running;
  for (const auto& [id, driver] : state.drivers) {
    for (const protocol::TaskBacklog& tasks : driver.backlog) {
      if (tasks.queued > 0) waiting[{tasks.name, WhyQueued(state, driver, tasks)}] += tasks.queued;
      if (tasks.running > 0) running[{tasks.name, ""}] += tasks.running;
    }
  }
  protocol::TaskSummary summary{.waiting = Largest(waiting),
                                .running = Largest(running),
                                .actors = ListActors(state),
                                .retries = {state.retries.begin(), state.retries.end()},
                                .retries_total = state.retries_total,
                                .actor_restarts_total = state.actor_restarts_total};
  for (const auto& [epoch, worker] : state.workers) {
    if (!worker.record.fate) ++(worker.record.holder ? summary.busy_workers : summary.idle_workers);
  }
  return summary;
}

}  // namespace

void NoteActivity(Turn& turn, Driver& driver, const protocol::Activity& activity) {
  State& state = turn.state;
  driver.backlog.clear();
  for (const protocol::TaskBacklog& tasks : activity.tasks) {
    if (driver.backlog.size() == kMaxListed) break;
    driver.backlog.push_back(
        {Shown(tasks.name), Plausible(tasks.queued), Plausible(tasks.running), tasks.lease});
  }
  state.retries_total += Plausible(activity.retry_count);
  for (const protocol::RetryBegun& retry : activity.retries) {
    if (state.retries.size() == kMaxListed) state.retries.pop_front();
    state.retries.push_back({turn.now, Shown(retry.name), retry.attempt, Shown(retry.failed_node),
                             Shown(retry.node), Shown(retry.reason)});
  }
}

void AddToStatus(const State& state, protocol::ClusterStatus& status) {
  status.tasks = SummaryOf(state);
  for (protocol::Concern& concern : ConcernsOf(state))
    status.concerns.push_back(std::move(concern));
  protocol::SortWorstFirst(status.concerns);
  for (const auto& [name, node] : state.nodes) status.nodes.push_back(name);
}

}  // namespace muster::tasks
