#include "tasks/concerns.h"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "protocol/wording.h"
#include "tasks/actors.h"

namespace muster::tasks {
namespace {

using protocol::AsSentence;
using protocol::Concern;

constexpr std::size_t kMaxConcerns = 30;
constexpr std::size_t kMaxNamesInSubject = 3;

class Waiters {
 public:
  // `name` may be empty.
  void Add(const char* noun, const std::string& name, Concern concern) {
    auto& [first, names] = groups_[{-static_cast<int>(concern.severity), concern.cause, noun}];
    first = std::move(concern);
    if (!name.empty()) names.insert(name);
  }

  // Waiting for room that others will free is how a queue works, and so only news.
  void Add(const char* noun, const char* kind, const std::string& name,
           const protocol::Wait& wait) {
    Add(noun, name,
        {.kind = kind,
         .severity = wait.infeasible ? Severity::kWarning : Severity::kInfo,
         .cause = AsSentence(wait.reason),
         .cure = wait.cure.empty() ? "Wait for other work to end." : AsSentence(wait.cure)});
  }

  std::vector<Concern> Finish(const ClusterId& cluster) && {
    std::vector<Concern> concerns;
    for (auto& [key, group] : groups_) {
      if (concerns.size() == kMaxConcerns) break;
      Concern& concern = concerns.emplace_back(std::move(group.first));
      concern.cluster = cluster;
      concern.subject = SubjectOf(std::get<2>(key), group.second);
    }
    return concerns;
  }

 private:
  static std::string SubjectOf(const std::string& noun, const std::set<std::string>& names) {
    if (names.empty()) return noun + "s";
    if (names.size() > kMaxNamesInSubject)
      return fmt::format("{}s of {} names", noun, names.size());
    return fmt::format("{}{} {}", noun, names.size() == 1 ? "" : "s", fmt::join(names, ", "));
  }

  // The worst first, and then by cause and noun.
  std::map<std::tuple<int, std::string, std::string>, std::pair<Concern, std::set<std::string>>>
      groups_;
};

// Empty until its driver has said.
std::string TaskNameOf(const State& state, const Holder& holder) {
  const auto& backlog = state.drivers.at(holder.driver).backlog;
  const auto found = std::ranges::find(backlog, holder.lease, &protocol::TaskBacklog::lease);
  return found == backlog.end() ? "" : found->name;
}

Concern StaysOn(const NodeName& node) {
  return {.kind = "drain_blocked",
          .severity = Severity::kWarning,
          .cause = fmt::format("Nothing moves it, so it stays on draining node {}.", node),
          .cure = "End it, or remove the node. A drain's deadline ends an actor too.",
          .nodes = {node}};
}

void AddDrainBlockers(const State& state, Waiters& waiters) {
  const auto endless = [&](const NodeName& node) {
    const auto* deadline = Find(state.drains, node);
    return deadline != nullptr && !*deadline;
  };
  for (const auto& [id, actor] : state.actors) {
    const Worker* worker = Find(state.workers, actor.epoch);
    if (worker == nullptr || worker->record.fate || !endless(worker->record.seat.node)) continue;
    waiters.Add("actor", NameOf(actor.record), StaysOn(worker->record.seat.node));
  }
  for (const auto& [id, group] : state.groups) {
    for (const std::optional<Spot>& spot : group.record.spots) {
      if (!spot || group.record.removed || !endless(spot->node)) continue;
      waiters.Add("placement group", group.record.options.name, StaysOn(spot->node));
    }
  }
}

}  // namespace

std::vector<Concern> ConcernsOf(const State& state) {
  Waiters waiters;
  for (const auto& [epoch, claim] : state.claims) {
    if (!claim.wait) continue;
    if (claim.holder.is_actor()) {
      const ActorRecord& actor = state.actors.at(claim.holder.actor).record;
      waiters.Add("actor", "actor_waiting", NameOf(actor), *claim.wait);
    } else {
      waiters.Add("task", "task_waiting", TaskNameOf(state, claim.holder), *claim.wait);
    }
  }
  for (const auto& [id, group] : state.groups) {
    if (!group.wait) continue;
    waiters.Add("placement group", "group_waiting", group.record.options.name, *group.wait);
  }
  if (!state.drains.empty()) AddDrainBlockers(state, waiters);
  return std::move(waiters).Finish(state.cluster);
}

}  // namespace muster::tasks
