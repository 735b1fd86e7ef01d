#include "plan/planner.h"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "core/autoscaling.h"
#include "plan/differences.h"
#include "plan/model_service.h"
#include "service/refusal.h"
#include "spec/findings.h"

namespace muster::plan {
namespace {

using service::Role;

std::vector<scheduler::Node> NodesAfter(const Question& question) {
  std::vector<scheduler::Node> nodes = question.nodes;
  if (!question.drain) return nodes;
  const auto node = std::ranges::find(nodes, question.drain->node, &scheduler::Node::name);
  if (node == nodes.end()) {
    throw service::Refusal(service::Refusal::Kind::kNotFound,
                           fmt::format("there is no node '{}'", question.drain->node));
  }
  node->draining = true;
  return nodes;
}

// Of two drains of one node, the later counts.
std::vector<protocol::Drain> DrainsAfter(const Question& question) {
  std::vector<protocol::Drain> drains;
  if (!question.clusters.empty()) drains = question.clusters.front().drains;
  if (!question.drain) return drains;
  std::erase_if(drains, [&](const auto& drain) { return drain.node == question.drain->node; });
  drains.push_back(*question.drain);
  return drains;
}

Switch SwitchBetween(const service::Fleet& before, const service::Fleet& after) {
  if (after.Find(Role::kPending) != nullptr) return Switch::kStalled;
  const service::ClusterRecord* old = before.Find(Role::kActive);
  const service::ClusterRecord* now = after.Find(Role::kActive);
  if (old == nullptr) return now == nullptr ? Switch::kNone : Switch::kStart;
  if (now == nullptr) return Switch::kSuspend;
  return old->id == now->id ? Switch::kNone : Switch::kUpgrade;
}

// The clusters that are made come first.
std::vector<Change> ChangesOf(const Question& question, const ModelService& model) {
  std::vector<Change> changes;
  const auto add = [&](const Snapshot& before) {
    const auto after = model.clusters().find(before.cluster);
    const bool left = after != model.clusters().end();
    std::ranges::move(Differences(before, left ? &after->second : nullptr),
                      std::back_inserter(changes));
  };
  for (const auto& [id, cluster] : model.clusters()) {
    if (question.record.fleet.Find(id) == nullptr) add({.cluster = id});
  }
  std::ranges::for_each(question.clusters, add);
  return changes;
}

void WarnOfWhatIsUnderWay(const Question& question, std::vector<std::string>& warnings) {
  std::set<std::string> troubled;
  bool busy = question.record.fleet.clusters.size() > 1;
  for (const Snapshot& cluster : question.clusters) {
    std::set<Epoch> held;
    for (const protocol::ReservationHeld& gang : cluster.held) held.insert(gang.epoch);
    for (const core::Record& record : cluster.records) {
      const auto* slot = std::get_if<core::SlotRecord>(&record);
      if (slot == nullptr || !slot->successor || !held.contains(slot->successor->epoch)) continue;
      busy = true;
      if (slot->troubles.failed_starts + slot->troubles.crashes > 0) troubled.insert(slot->id.app);
    }
  }
  if (busy)
    warnings.emplace_back("Something is under way already, and the plan includes its rest.");
  for (const std::string& app : troubled) {
    warnings.push_back(fmt::format(
        "Replicas of application {} are failing now, and the plan assumes that they will start.",
        spec::Quote(app)));
  }
}

void WarnOfAutoscaling(const ModelService& model, Plan& plan) {
  std::set<std::tuple<ClusterId, std::string, std::string>> changed;
  for (const Change& change : plan.changes) {
    changed.emplace(change.cluster, change.app, change.deployment);
  }
  for (const auto& [id, cluster] : model.clusters()) {
    for (const auto& [name, app] : cluster.state().apps) {
      for (const auto& [row, deployment] : app.deployments) {
        const std::string& own = deployment.record.target.launch.deployment;
        if (core::AutoscalingOf(deployment) == nullptr || !changed.contains({id, name, own}))
          continue;
        plan.warnings.push_back(fmt::format(
            "Deployment {} of application {} autoscales, and the plan keeps it at {}.",
            spec::Quote(own), spec::Quote(name), Count(deployment.WantedReplicas(), "replica")));
      }
    }
  }
}

void WarnOfTasksLeft(const Question& question, std::vector<std::string>& warnings) {
  const auto is_there = [&](const scheduler::Share& share) {
    return share.node == question.drain->node;
  };
  std::size_t left = 0;
  for (const Snapshot& cluster : question.clusters) {
    std::set<Epoch> gangs;
    for (const protocol::ReservationHeld& held : cluster.held) gangs.insert(held.epoch);
    left += std::ranges::count_if(cluster.floor.bookings, [&](const scheduler::Booking& booking) {
      return !gangs.contains(booking.epoch) && std::ranges::any_of(booking.shares, is_there);
    });
  }
  if (left == 0) return;
  warnings.push_back(
      fmt::format("The node also has {} of tasks, actors or placement groups. The plan leaves "
                  "those where they are.",
                  Count(left, "booking")));
}

}  // namespace

Plan Foresee(const Question& question, const std::function<void()>& checkpoint) {
  Stage stage{.agenda = Agenda(question.now),
              .engine = ModelEngine(NodesAfter(question)),
              .descriptions = Descriptions(question),
              .drains = DrainsAfter(question),
              .checkpoint = checkpoint};
  ModelService model(stage, question);
  model.RunUntilQuiet();

  Plan plan{.traffic = SwitchBetween(question.record.fleet, model.fleet()),
            .changes = ChangesOf(question, model),
            .spare = stage.engine.spare(),
            .missing = stage.engine.Missing(),
            .races = stage.engine.races(),
            .ran_short = stage.engine.ran_short(),
            .warnings = {stage.config_warnings.begin(), stage.config_warnings.end()}};
  stage.descriptions.Confess(plan);
  WarnOfWhatIsUnderWay(question, plan.warnings);
  WarnOfAutoscaling(model, plan);
  if (plan.races && plan.ran_short) {
    plan.warnings.emplace_back(
        "Room is short, so timing may also change which replicas wait or are stopped first.");
  }
  if (question.drain) WarnOfTasksLeft(question, plan.warnings);
  if (std::ranges::any_of(question.clusters, [](const auto& c) { return c.floor.kubernetes; })) {
    plan.warnings.emplace_back(
        "On Kubernetes, kube-scheduler chooses the nodes. The plan counts only this service's Pods "
        "on the present nodes: it knows nothing of other Pods, taints, the worker groups' node "
        "selectors and caps, or nodes that an autoscaler would add.");
  }
  return plan;
}

}  // namespace muster::plan
