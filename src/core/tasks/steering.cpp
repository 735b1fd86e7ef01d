#include "tasks/steering.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/node_room.h"
#include "spec/findings.h"

namespace muster::tasks {
namespace {

using protocol::ReservationRequest;

// No deployment's group starts with a slash.
constexpr const char* kWorkers = "/workers";

bool HasCpu(const spec::Node& node) { return node.resources.contains(kCpu); }

bool CouldRun(const spec::Node& node, const Needs& needs) {
  return Covers(node.resources, needs.resources) &&
         std::ranges::any_of(needs.tiers, [&](const auto& tier) { return Satisfies(node, tier); });
}

// If no node has a CPU it asks for one, so that the wait is put down to its true cause.
void KeepToCpuNodes(protocol::Bundle& bundle, const Nodes& nodes) {
  spec::LabelTerm without{.key = std::string(spec::kNodeIdLabel), .negated = true};
  for (const auto& [name, node] : nodes) {
    if (!HasCpu(node)) without.values.push_back(name);
  }
  if (without.values.size() == nodes.size()) {
    bundle.resources[kCpu] = spec::kResourceUnit;
  } else if (!without.values.empty()) {
    bundle.selector.push_back(std::move(without));
  }
}

// As in Ray, a first attempt waits for the node of its soft affinity. A hint outranks that, and so
// does the order of fallbacks.
bool WaitsForItsNode(const Needs& needs, const Affinity& affinity, const Attempt& attempt) {
  return !affinity.spill_if_busy && attempt.avoid.empty() && needs.tiers.size() == 1;
}

}  // namespace

std::variant<ReservationRequest, Unschedulable> Steer(const Needs& needs, const Attempt& attempt,
                                                      const Nodes& nodes, const Drains& drains) {
  ReservationRequest request{.bundles = {{.resources = needs.resources}},
                             .group = kWorkers,
                             .tiers = needs.tiers,
                             .avoid = attempt.avoid,
                             .prefer = needs.preferred};
  protocol::Bundle& bundle = request.bundles.front();
  if (!attempt.turn.empty()) request.prefer = {IsNode(attempt.turn)};
  if (!needs.affinity) {
    if (needs.cpu_node) KeepToCpuNodes(bundle, nodes);
    return request;
  }

  const Affinity& affinity = *needs.affinity;
  const auto node = nodes.find(affinity.node);
  const bool feasible = node != nodes.end() && CouldRun(node->second, needs);
  if (!affinity.soft && !feasible) {
    return Unschedulable{fmt::format(
        "it has hard affinity to node {}, which {}; set soft=True to let it run elsewhere",
        spec::Quote(affinity.node),
        node == nodes.end() ? "does not exist" : "lacks the resources or labels that it needs")};
  }
  if (!affinity.soft ||
      (feasible && !drains.contains(affinity.node) && WaitsForItsNode(needs, affinity, attempt))) {
    bundle.selector = {IsNode(affinity.node)};
  } else {
    request.prefer = {IsNode(affinity.node)};
  }
  return request;
}

NodeName NextInTurn(const Needs& needs, const NodeName& last, const Nodes& nodes) {
  const auto could_run = [&](const auto& entry) {
    return CouldRun(entry.second, needs) && (!needs.cpu_node || HasCpu(entry.second));
  };
  auto next = std::find_if(nodes.upper_bound(last), nodes.end(), could_run);
  if (next == nodes.end()) next = std::ranges::find_if(nodes, could_run);
  return next == nodes.end() ? NodeName() : next->first;
}

NodeName HintAfter(protocol::Ending ending, spec::RetryPlacement placement, const NodeName& node) {
  const bool steers =
      ending == protocol::Ending::kWorkerDied && placement == spec::RetryPlacement::kOtherNode;
  return steers ? node : NodeName();
}

spec::LabelTerm IsNode(const NodeName& node) { return {std::string(spec::kNodeIdLabel), {node}}; }

bool Satisfies(const spec::Node& node, const spec::Selector& selector) {
  return std::ranges::all_of(selector, [&](const auto& term) { return Holds(term, node.labels); });
}

bool Covers(const spec::Resources& whole, const spec::Resources& part) {
  return std::ranges::all_of(part, [&](const auto& need) {
    return need.second <= scheduler::AmountOf(whole, need.first);
  });
}

}  // namespace muster::tasks
