#include "core/status.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "core/drain.h"
#include "core/failures.h"
#include "core/orders.h"

namespace muster::core {
namespace {

using protocol::AppState;
using protocol::DeploymentState;
using protocol::DeploymentStatus;
using protocol::ReplicaState;
using protocol::Trigger;

// Long enough that a runner or a server which is only starting is not mentioned.
constexpr Duration kNotableSilence = std::chrono::seconds(2);

ReplicaState StateOf(const State& state, const Slot& slot, const Gang& gang) {
  if (slot.IsSuccessor(gang)) return ReplicaState::kStarting;
  if (slot.IsStopping(gang)) return ReplicaState::kStopping;
  if (DisplacementOf(state, gang)) return ReplicaState::kPendingMigration;
  const bool updating = gang.AllHeard() && slot.marks[kRetuning];
  return updating ? ReplicaState::kUpdating : ReplicaState::kRunning;
}

std::string WaitOf(const State& state, const Slot& slot, const Gang& gang, Time now) {
  const bool notable = now - gang.silent_since >= kNotableSilence;
  if (gang.Held() && !gang.AllHeard()) return notable ? "its runner has not answered" : "";
  if (slot.IsServing(gang)) return "";
  if (slot.IsStopping(gang)) return gang.exit.stop_within ? "" : "its requests have to end";
  if (gang.waiting) return gang.waiting->reason;
  if (gang.Launched()) return notable ? gang.members.front().report->unready : "";
  if (now < gang.launch_after) return "it backs off after a failure";
  return AwaitsExclusiveRanks(state, slot) ? "the earlier holder of its rank has to end" : "";
}

void AddReplicas(const State& state, const Deployment& deployment, int index, const Gang& gang,
                 Time now, DeploymentStatus& status) {
  const Slot& slot = deployment.slots[index];
  for (int number = 0; number < kGangSize; ++number) {
    protocol::ReplicaStatus replica{
        .id = ReplicaIdOf(state.cluster, gang.epoch(), number),
        .state = StateOf(state, slot, gang),
        .rank = RankOf(index, number),
        .epoch = gang.epoch(),
        .created_at = gang.record.created_at,
        .outdated = !gang.Runs(deployment.record.target),
        .waiting = WaitOf(state, slot, gang, now),
    };
    if (gang.Held()) {
      const Member& member = gang.members[number];
      const protocol::Standing standing = StandingOf(deployment, index, gang, number);
      replica.node_rank = standing.node_rank;
      replica.local_rank = standing.local_rank;
      replica.node = member.seat.node;
      replica.host = member.seat.host;
      replica.port = member.seat.port;
      replica.pid = member.report ? member.report->pid : 0;
    }
    status.replicas.push_back(std::move(replica));
  }
}

// What is wrong with a deployment's slots, from the worst down.
struct Survey {
  const Failure* persistent = nullptr;         // Has spent a budget, and is retried all the same.
  const Failure* vacancy = nullptr;            // Emptied a slot that is still not filled.
  const Failure* passing = nullptr;            // Any other that is being retried.
  bool stranded = false;                       // A slot is empty and has no room in sight.
  std::map<std::string, std::size_t> waiting;  // Gangs, by why they have no room.
  std::set<NodeName> pinned;                   // Draining nodes whose gangs have nowhere to go.
};

Survey SurveyOf(const State& state, const Deployment& deployment) {
  Survey survey;
  const int budget =
      std::min(kStrikesASlot, deployment.record.target.policy.max_constructor_retry_count);
  for (const Slot& slot : deployment.slots) {
    if (!slot.successor) continue;
    if (const auto& failure = slot.troubles.latest) {
      const bool start = failure->fault == Fault::kStart;
      const bool spent =
          start ? slot.troubles.failed_starts >= budget : slot.troubles.crashes >= kStrikesASlot;
      if (spent && (!slot.serving || !deployment.record.completed)) survey.persistent = &*failure;
      if (!slot.serving) survey.vacancy = &*failure;
      survey.passing = &*failure;
    }
    if (!slot.successor->waiting) continue;
    ++survey.waiting[slot.successor->waiting->reason];
    if (!slot.serving && slot.stopping.empty() && state.strays.empty()) survey.stranded = true;
    if (const auto displaced = slot.serving ? DisplacementOf(state, *slot.serving) : std::nullopt) {
      survey.pinned.insert(displaced->node);
    }
  }
  return survey;
}

std::string MessageOf(const Survey& survey) {
  std::vector<std::string> lines;
  lines.reserve(survey.waiting.size() + 2);
  for (const auto& [reason, gangs] : survey.waiting) {
    lines.push_back(fmt::format("No room for {}: {}", Count(gangs * kGangSize, "replica"), reason));
  }
  if (!survey.pinned.empty()) {
    lines.push_back(fmt::format("Replicas keep serving on draining nodes until there is room: {}",
                                fmt::join(survey.pinned, ", ")));
  }
  for (const Failure* failure : {survey.persistent, survey.vacancy, survey.passing}) {
    if (failure == nullptr) continue;
    lines.push_back(failure->message);
    break;
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

Trigger TriggerOf(const Failure& failure) {
  return failure.fault == Fault::kHealth ? Trigger::kHealthCheckFailed
                                         : Trigger::kReplicaStartupFailed;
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
  if (survey.vacancy != nullptr && (record.completed || survey.vacancy->fault == Fault::kHealth)) {
    return {kUnhealthy, TriggerOf(*survey.vacancy)};
  }
  const bool up = record.change == Change::kUpscale;
  if (!record.completed) return {up ? kUpscaling : kDownscaling, Trigger::kConfigUpdateStarted};
  if (survey.stranded) return {kUnhealthy, Trigger::kHealthCheckFailed};
  if (record.change == Change::kUpdate) return {kHealthy, Trigger::kConfigUpdateCompleted};
  return {kHealthy, up ? Trigger::kUpscaleCompleted : Trigger::kDownscaleCompleted};
}

DeploymentStatus StatusOf(const State& state, const Deployment& deployment, Time now) {
  const DeploymentRecord& record = deployment.record;
  const Survey survey = SurveyOf(state, deployment);
  DeploymentStatus status{.target = record.target};
  std::tie(status.state, status.trigger) = Verdict(record, survey);
  status.message = record.halted && !record.deleting ? record.halted->message : MessageOf(survey);
  for (int index = 0; const Slot& slot : deployment.slots) {
    std::vector<const Gang*> gangs = slot.Gangs();
    std::ranges::sort(gangs, {}, &Gang::epoch);
    for (const Gang* gang : gangs) AddReplicas(state, deployment, index, *gang, now, status);
    ++index;
  }
  return status;
}

AppState AppStateFor(DeploymentState state) {
  if (state == DeploymentState::kDeployFailed) return AppState::kDeployFailed;
  if (state == DeploymentState::kUnhealthy) return AppState::kUnhealthy;
  return state == DeploymentState::kHealthy ? AppState::kRunning : AppState::kDeploying;
}

std::pair<AppState, std::string> Verdict(const App& app,
                                         const std::vector<DeploymentStatus>& deployments) {
  using enum AppState;
  if (app.intent.deleting) return {kDeleting, ""};
  if (!app.intent.failure.empty()) return {kDeployFailed, app.intent.failure};
  if (app.intent.import_epoch) {
    if (app.import_waiting.empty()) return {kDeploying, "Importing the application."};
    return {kDeploying, "No room to import the application: " + app.import_waiting};
  }
  for (const AppState state : {kDeployFailed, kUnhealthy, kDeploying}) {
    for (const DeploymentStatus& deployment : deployments) {
      if (AppStateFor(deployment.state) == state) return {state, deployment.message};
    }
  }
  return {kRunning, ""};
}

void AddCodeInUse(const App& app, std::set<std::string>& digests) {
  const auto add = [&](const spec::Code& code) { digests.insert({code.working_dir, code.pickle}); };
  add(app.intent.submission.code);
  for (const auto& [row, deployment] : app.deployments) {
    add(deployment.record.target.launch.code);
    if (deployment.record.last_good) add(deployment.record.last_good->launch.code);
    for (const Slot& slot : deployment.slots) {
      for (const Gang* gang : slot.Gangs()) add(gang->record.launch.code);
    }
  }
}

}  // namespace

protocol::ClusterStatus StatusOf(const State& state, Time now) {
  protocol::ClusterStatus status{state.cluster, state.term, state.revision};
  std::set<std::string> digests;
  for (const auto& [name, app] : state.apps) {
    protocol::AppStatus& entry = status.apps.emplace_back();
    entry.submission = app.intent.submission;
    entry.docs_path = app.intent.docs_path;
    // The ingress's row sorts first.
    for (const auto& [row, deployment] : app.deployments) {
      entry.deployments.push_back(StatusOf(state, deployment, now));
    }
    std::tie(entry.state, entry.message) = Verdict(app, entry.deployments);
    AddCodeInUse(app, digests);
  }
  digests.erase("");
  status.code_in_use = {digests.begin(), digests.end()};
  return status;
}

}  // namespace muster::core
