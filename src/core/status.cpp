#include "core/status.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "core/autoscaling.h"
#include "core/concerns.h"
#include "core/drain.h"
#include "core/failures.h"
#include "core/marks.h"
#include "core/replica_status.h"
#include "protocol/wording.h"

namespace muster::core {
namespace {

using protocol::AppState;
using protocol::DeploymentState;
using protocol::DeploymentStatus;
using protocol::Trigger;

// What is wrong with a deployment's slots, from the worst down.
struct Survey {
  const Failure* persistent = nullptr;  // Has spent a budget, and is retried all the same.
  const Failure* vacancy = nullptr;     // Emptied a slot that is still not filled.
  const Failure* passing = nullptr;     // Any other that is being retried.
  bool stranded = false;                // A slot is empty and has no room in sight.
  std::map<std::pair<bool, std::string>, std::size_t>
      waiting;                // Gangs, by whether they have room, and why they wait.
  std::set<NodeName> pinned;  // Draining nodes whose gangs have nowhere to go.
};

Survey SurveyOf(const State& state, const Deployment& deployment) {
  Survey survey;
  for (const auto& [ranks, slot] : deployment.slots) {
    if (!slot.successor) continue;
    const bool covered = Covered(deployment, slot);
    if (const auto& failure = slot.troubles.latest) {
      const bool spent = HasSpentItsBudget(deployment, slot);
      if (spent && (!covered || !deployment.record.completed)) survey.persistent = &*failure;
      if (!covered) survey.vacancy = &*failure;
      survey.passing = &*failure;
    }
    if (!slot.successor->waiting) continue;
    const protocol::ReservationWaiting& wait = *slot.successor->waiting;
    ++survey.waiting[{wait.relief == protocol::Relief::kTime,
                      protocol::WithCure(wait.reason, wait.cure)}];
    if (Stranded(state, deployment, slot)) survey.stranded = true;
    for (const Slot* server : deployment.Servers(slot)) {
      const auto displaced = DisplacementOf(state, *server->serving);
      if (displaced) survey.pinned.insert(displaced->node);
    }
  }
  return survey;
}

// "3 replicas", or "2 gangs of 4".
std::string CountGangs(std::size_t gangs, const spec::Launch& launch) {
  if (!launch.gang) return Count(gangs, "replica");
  return fmt::format("{} of {}", Count(gangs, "gang"), launch.GangSize());
}

std::string MessageOf(const Deployment& deployment, const Survey& survey) {
  std::vector<std::string> lines;
  lines.reserve(survey.waiting.size() + 3);
  if (HeldAtZero(deployment)) {
    lines.emplace_back(
        "Requests queue until target_capacity or the scale route gives it a replica.");
  }
  for (const auto& [wait, gangs] : survey.waiting) {
    lines.push_back(fmt::format("{} for {}: {}", wait.first ? "No process yet" : "No room",
                                CountGangs(gangs, deployment.Wanted()->launch), wait.second));
  }
  if (BlockedByOldReplicas(deployment)) {
    lines.emplace_back(
        "Old replicas make way only for successors of their own ranks. If that is not enough, "
        "deploy fewer replicas first.");
  }
  if (!survey.pinned.empty()) {
    lines.push_back(fmt::format("Replicas keep serving on draining nodes until there is room: {}",
                                fmt::join(survey.pinned, ", ")));
  }
  if (const std::string& fault = deployment.autoscaler.advice.fault; !fault.empty()) {
    lines.push_back("It keeps its size. " + fault);
  }
  for (const Failure* failure : {survey.persistent, survey.vacancy, survey.passing}) {
    if (failure == nullptr) continue;
    lines.push_back(failure->message);
    break;
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::string MessageOf(const ImportProgress& progress) {
  if (const auto& waiting = progress.waiting) {
    return "The import of the application waits: it " +
           protocol::WithCure(waiting->reason, waiting->cure);
  }
  // With a stack, it is the import itself that takes long.
  const auto& report = progress.report;
  const bool installs = report && !report->unready.empty() && report->stack.empty();
  return installs ? "Before the import, " + report->unready + "." : "Importing the application.";
}

// As opposed to one that was only starting.
bool CostAHolder(const Failure& failure) {
  return failure.fault == Fault::kHealth || failure.fault == Fault::kDrain;
}

Trigger TriggerOf(const Failure& failure) {
  return CostAHolder(failure) ? Trigger::kHealthCheckFailed : Trigger::kReplicaStartupFailed;
}

std::pair<DeploymentState, Trigger> Verdict(const DeploymentRecord& record, const Survey& survey) {
  using enum DeploymentState;
  if (record.deleting) return {kUpdating, Trigger::kDeleting};
  if (record.halted) return {kDeployFailed, TriggerOf(*record.halted)};
  if (!record.completed && record.change == Change::kUpdate) {
    if (survey.persistent != nullptr) return {kDeployFailed, TriggerOf(*survey.persistent)};
    return {kUpdating, Trigger::kConfigUpdateStarted};
  }
  if (survey.persistent != nullptr) return {kUnhealthy, TriggerOf(*survey.persistent)};
  // While scaling, a first failed start is only a retry.
  if (survey.vacancy != nullptr && (record.completed || CostAHolder(*survey.vacancy))) {
    return {kUnhealthy, TriggerOf(*survey.vacancy)};
  }
  const bool up = record.change == Change::kUpscale;
  const Trigger cause =
      record.by_autoscaler ? Trigger::kAutoscaling : Trigger::kConfigUpdateStarted;
  if (!record.completed) return {up ? kUpscaling : kDownscaling, cause};
  if (survey.stranded) return {kUnhealthy, Trigger::kHealthCheckFailed};
  if (record.change == Change::kUpdate) return {kHealthy, Trigger::kConfigUpdateCompleted};
  return {kHealthy, up ? Trigger::kUpscaleCompleted : Trigger::kDownscaleCompleted};
}

int TargetReplicasOf(const DeploymentRecord& record) {
  if (record.deleting) return 0;
  return ReplicasOf(record.halted && record.last_good ? *record.last_good : record.target,
                    record.sizing);
}

DeploymentStatus StatusOf(const State& state, const Deployment& deployment, Time now) {
  const DeploymentRecord& record = deployment.record;
  const Survey survey = SurveyOf(state, deployment);
  DeploymentStatus status{.target = record.target,
                          .target_replicas = TargetReplicasOf(record),
                          .load = LoadOf(deployment, now),
                          .desired_replicas = deployment.autoscaler.desired_replicas,
                          .startups = deployment.startups,
                          .shutdowns = deployment.shutdowns};
  std::tie(status.state, status.trigger) = Verdict(record, survey);
  status.message =
      record.halted && !record.deleting ? record.halted->message : MessageOf(deployment, survey);
  status.replicas = ReplicaStatusesOf(state, deployment, now);
  return status;
}

AppState AppStateFor(const DeploymentStatus& deployment) {
  const DeploymentState state = deployment.state;
  if (deployment.trigger == Trigger::kAutoscaling) return AppState::kRunning;
  if (state == DeploymentState::kDeployFailed) return AppState::kDeployFailed;
  if (state == DeploymentState::kUnhealthy) return AppState::kUnhealthy;
  return state == DeploymentState::kHealthy ? AppState::kRunning : AppState::kDeploying;
}

std::pair<AppState, std::string> Verdict(const App& app,
                                         const std::vector<DeploymentStatus>& deployments) {
  using enum AppState;
  if (app.intent.deleting) return {kDeleting, ""};
  if (!app.intent.failure.empty()) return {kDeployFailed, app.intent.failure};
  if (app.intent.import_epoch) return {kDeploying, MessageOf(app.importing)};
  for (const AppState state : {kDeployFailed, kUnhealthy, kDeploying}) {
    for (const DeploymentStatus& deployment : deployments) {
      if (AppStateFor(deployment) == state) return {state, deployment.message};
    }
  }
  return {kRunning, ""};
}

// A move off a draining node counts as such a wait. A release that has failed does only if that was
// for lack of room.
bool WaitsOnlyForRoom(const App& app) {
  if (!app.intent.failure.empty()) return false;
  bool waits = false;
  for (const auto& [row, deployment] : app.deployments) {
    const std::optional<Failure>& halted = deployment.record.halted;
    if (halted && halted->fault != Fault::kRoom) return false;
    waits = waits || halted;
    for (const Ranks& ranks : deployment.marked[kVacant]) {
      const Slot& slot = deployment.slots.at(ranks);
      if (Covered(deployment, slot)) continue;
      const bool moving = slot.troubles.latest && slot.troubles.latest->fault == Fault::kDrain;
      if (!slot.successor->waiting && !moving) return false;
      waits = true;
    }
  }
  return waits;
}

void AddCodeInUse(const App& app, std::set<std::string>& digests) {
  const auto add = [&](const spec::Code& code) {
    for (std::string& digest : spec::DigestsOf(code)) digests.insert(std::move(digest));
  };
  add(app.intent.submission.code);
  for (const auto& [row, deployment] : app.deployments) {
    add(deployment.record.target.launch.code);
    if (deployment.record.last_good) add(deployment.record.last_good->launch.code);
    for (const auto& [ranks, slot] : deployment.slots) {
      for (const Gang* gang : slot.Gangs()) add(gang->record.launch.code);
    }
  }
}

}  // namespace

protocol::ClusterStatus StatusOf(const State& state, Time now) {
  protocol::ClusterStatus status{.cluster = state.cluster,
                                 .term = state.term,
                                 .revision = state.revision,
                                 .capacity = state.capacity};
  std::set<std::string> digests;
  for (const auto& [name, app] : state.apps) {
    protocol::AppStatus& entry = status.apps.emplace_back();
    entry.submission = app.intent.submission;
    entry.docs_path = app.intent.docs_path;
    // The ingress's row sorts first.
    for (const auto& [row, deployment] : app.deployments) {
      // One that is kept only for a last good version to call runs nothing.
      if (deployment.record.deleting && deployment.slots.empty()) continue;
      entry.deployments.push_back(StatusOf(state, deployment, now));
    }
    std::tie(entry.state, entry.message) = Verdict(app, entry.deployments);
    entry.waits_for_room = WaitsOnlyForRoom(app);
    AddCodeInUse(app, digests);
  }
  status.code_in_use = {digests.begin(), digests.end()};
  status.concerns = ConcernsOf(state, now);
  return status;
}

}  // namespace muster::core
