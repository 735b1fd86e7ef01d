#include "engine/kubernetes/plan.h"

#include <algorithm>
#include <limits>
#include <optional>

#include <fmt/format.h>

namespace muster::engine::pods {
namespace {

using protocol::ReservationRequest;
using spec::Selector;
using spec::Strategy;
using spec::WorkerGroup;

bool Satisfies(const spec::Labels& labels, const Selector& selector) {
  return std::ranges::all_of(selector, [&](const auto& term) { return Holds(term, labels); });
}

Selector Joined(Selector first, const Selector& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Selector NoneOf(std::vector<NodeName> nodes) {
  std::erase(nodes, "");
  if (nodes.empty()) return {};
  return {{std::string(spec::kNodeIdLabel), std::move(nodes), true}};
}

// Bundles of one member share its Pod if they are to be packed and select the same nodes.
std::vector<PodPlan> Cut(const ReservationRequest& request) {
  const bool packs =
      request.strategy == Strategy::kPack || request.strategy == Strategy::kStrictPack;
  std::vector<PodPlan> pods;
  std::size_t seat = 0;
  for (int index = 0; const protocol::Bundle& bundle : request.bundles) {
    const bool first = pods.empty() || pods.back().part.member != bundle.member;
    const bool joins = !first && packs && pods[seat].any_of.front() == bundle.selector;
    if (first) seat = pods.size();
    if (!joins) {
      pods.push_back({.part = {.epoch = request.epoch,
                               .index = static_cast<int>(pods.size()),
                               .member = bundle.member,
                               .seat = first && !request.room_only,
                               .group = request.group,
                               .rendezvous = request.rendezvous,
                               .moves = request.moves},
                      .any_of = {bundle.selector}});
    }
    Part& part = (joins ? pods[seat] : pods.back()).part;
    part.bundles.push_back(index++);
    for (const auto& [name, amount] : bundle.resources) part.resources[name] += amount;
  }
  for (PodPlan& pod : pods) pod.part.count = static_cast<int>(pods.size());
  return pods;
}

class Planner {
 public:
  Planner(const ReservationRequest& request, const spec::PodConfig& config, const Limits& limits)
      : request_(request), config_(config), limits_(limits), pods_(Cut(request)) {}

  // The plan for one tier, in the best group that has room under its cap.
  std::variant<Plan, Capped, Refusal> For(const Selector& tier) const {
    Capped capped;
    std::optional<Refusal> refusal;
    for (const WorkerGroup* group : Suitable(tier)) {
      auto plan = In(*group, tier);
      if (auto* refused = std::get_if<Refusal>(&plan)) {
        refusal = std::move(*refused);
      } else if (HasRoom(*group)) {
        return std::get<Plan>(std::move(plan));
      } else {
        capped.worker_groups.push_back(group->name);
      }
    }
    if (!capped.worker_groups.empty()) return capped;
    return refusal.value_or(WhyNoGroup());
  }

 private:
  // A label that groups carry chooses among groups. Any other is looked for on the nodes.
  [[nodiscard]] bool OfGroups(const spec::LabelTerm& term) const {
    return term.key == kGroupLabel || std::ranges::any_of(config_.groups, [&](const auto& group) {
             return group.labels.contains(term.key);
           });
  }

  [[nodiscard]] bool Serves(const WorkerGroup& group, const Selector& tier) const {
    const std::string& named = request_.worker_group;
    if (named.empty() ? !group.runs_work && config_.groups.size() > 1 : group.name != named) {
      return false;
    }
    spec::Labels labels = group.labels;
    labels.emplace(kGroupLabel, group.name);
    return std::ranges::all_of(pods_, [&](const PodPlan& pod) {
      return std::ranges::all_of(Joined(tier, pod.any_of.front()), [&](const auto& term) {
        return !OfGroups(term) || Holds(term, labels);
      });
    });
  }

  [[nodiscard]] std::vector<const WorkerGroup*> Suitable(const Selector& tier) const {
    std::vector<const WorkerGroup*> groups;
    for (const WorkerGroup& group : config_.groups) {
      if (Serves(group, tier)) groups.push_back(&group);
    }
    spec::Resources largest;
    for (const PodPlan& pod : pods_) {
      for (const auto& [name, amount] : pod.part.resources) {
        largest[name] = std::max(largest[name], amount);
      }
    }
    return ClosestGroups(largest, std::move(groups));
  }

  [[nodiscard]] std::variant<Plan, Refusal> In(const WorkerGroup& group,
                                               const Selector& tier) const {
    Plan plan{group.name, pods_};
    for (PodPlan& pod : plan.pods) {
      auto requests = RequestsFor(pod.part.resources, group, config_);
      if (auto* refusal = std::get_if<Refusal>(&requests)) return std::move(*refusal);
      pod.requests = std::get<spec::Resources>(std::move(requests));
      pod.part.worker_group = group.name;
      Selector selector = Joined(tier, pod.any_of.front());
      std::erase_if(selector, [&](const auto& term) { return OfGroups(term); });
      pod.any_of = {
          Joined(std::move(selector), pod.part.seat ? NoneOf(limits_.full_nodes) : Selector{})};
    }
    return plan;
  }

  [[nodiscard]] bool HasRoom(const WorkerGroup& group) const {
    const auto used = limits_.usage.find(group.name);
    Usage usage = used == limits_.usage.end() ? Usage{} : used->second;
    const int before = usage.pods;
    for (const PodPlan& pod : pods_) usage.Add(pod.part.resources);
    return usage.pods == before || WithinCap(usage, group);
  }

  [[nodiscard]] Refusal WhyNoGroup() const {
    std::vector<std::string> names;
    names.reserve(config_.groups.size());
    for (const WorkerGroup& group : config_.groups) names.push_back(group.name);
    if (names.empty()) return {"needs a Pod template", "add a worker group to rayClusterConfig"};
    const std::string& named = request_.worker_group;
    if (!named.empty() && std::ranges::count(names, named) == 0) {
      return {fmt::format("names the worker group '{}', but the groups are {}", named,
                          fmt::join(names, ", ")),
              "name one of those, or add the group"};
    }
    return {"selects labels that no worker group has", "add such a group, or change the selector"};
  }

  const ReservationRequest& request_;
  const spec::PodConfig& config_;
  const Limits& limits_;
  std::vector<PodPlan> pods_;
};

Plan Narrowed(Plan plan, const Selector& wish) {
  for (PodPlan& pod : plan.pods) pod.any_of = {Joined(pod.any_of.front(), wish)};
  return plan;
}

// A single Pod waits for a node of any tier. The Pods of a gang must agree, so they wait in the
// best tier that could hold them.
Plan ToWaitWith(const std::vector<Plan>& tiers, Strategy strategy, const Nodes& nodes) {
  const auto fits =
      std::ranges::find_if(tiers, [&](auto& plan) { return FitsEmpty(plan, strategy, nodes); });
  Plan plan = fits == tiers.end() ? tiers.front() : *fits;
  if (plan.pods.size() > 1) return plan;
  plan.pods.front().any_of.clear();
  for (const Plan& tier : tiers) {
    if (tier.worker_group != plan.worker_group) continue;
    plan.pods.front().any_of.push_back(tier.pods.front().any_of.front());
  }
  return plan;
}

std::int64_t TimesFitting(const spec::Resources& requests, const Node& node) {
  std::int64_t times = std::numeric_limits<int>::max();
  for (const auto& [name, amount] : requests) {
    const auto has = node.allocatable.find(name);
    times = std::min(times, has == node.allocatable.end() ? 0 : has->second / amount);
  }
  return times;
}

}  // namespace

bool PodPlan::Allows(const Node& node) const {
  return std::ranges::any_of(any_of, [&](const auto& one) { return Satisfies(node.labels, one); });
}

std::variant<Ladder, Capped, Refusal> PlansFor(const ReservationRequest& request,
                                               const spec::PodConfig& config, const Nodes& nodes,
                                               const Limits& limits) {
  if (request.inside && !request.inside->gpus.empty()) {
    return Refusal{
        "needs a GPU of a placement group, but Kubernetes cannot pass a GPU from one Pod "
        "to another",
        "ask for it without the group, or use a gang"};
  }
  const Planner planner(request, config, limits);
  std::vector<Plan> tiers;
  std::optional<Capped> capped;
  Refusal refusal;
  for (const Selector& tier : request.tiers.empty() ? std::vector<Selector>(1) : request.tiers) {
    auto outcome = planner.For(tier);
    if (auto* plan = std::get_if<Plan>(&outcome)) tiers.push_back(std::move(*plan));
    if (auto* full = std::get_if<Capped>(&outcome)) capped = std::move(*full);
    if (auto* refused = std::get_if<Refusal>(&outcome)) refusal = std::move(*refused);
  }
  if (tiers.empty() && capped) return *capped;
  if (tiers.empty()) return refusal;

  Ladder ladder;
  const Selector elsewhere = NoneOf({request.avoid});
  for (const Plan& tier : tiers) {
    for (const Selector& wish : {Joined(elsewhere, request.prefer), elsewhere, Selector{}}) {
      Plan plan = Narrowed(tier, wish);
      if (std::ranges::count(ladder, plan) == 0 && FitsEmpty(plan, request.strategy, nodes)) {
        ladder.push_back(std::move(plan));
      }
    }
  }
  Plan last = ToWaitWith(tiers, request.strategy, nodes);
  if (ladder.empty() || ladder.back() != last) ladder.push_back(std::move(last));
  return ladder;
}

bool FitsEmpty(const Plan& plan, Strategy strategy, const Nodes& nodes) {
  std::map<std::pair<spec::Resources, std::vector<Selector>>, std::vector<const PodPlan*>> kinds;
  for (const PodPlan& pod : plan.pods) kinds[{pod.requests, pod.any_of}].push_back(&pod);
  return std::ranges::all_of(kinds, [&](const auto& kind) {
    const PodPlan& pod = *kind.second.front();
    const std::int64_t wanted = std::ssize(kind.second);
    std::int64_t seats = 0;
    for (const auto& [name, node] : nodes) {
      if (!node.ready || node.draining || !pod.Allows(node)) continue;
      const std::int64_t times = TimesFitting(pod.requests, node);
      if (strategy == Strategy::kStrictPack && times < wanted) continue;
      seats += strategy == Strategy::kStrictSpread ? std::min<std::int64_t>(times, 1) : times;
      if (seats >= wanted) return true;
    }
    return false;
  });
}

}  // namespace muster::engine::pods
