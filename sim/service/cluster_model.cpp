#include "servicesim/cluster_model.h"

#include <algorithm>
#include <array>
#include <utility>

#include "servicesim/configs.h"
#include "servicesim/world.h"

namespace muster::service::model {
namespace {

using protocol::AppState;
using protocol::ReplicaState;

int Running(const protocol::AppStatus& app) {
  return static_cast<int>(std::ranges::count(app.deployments[0].replicas, ReplicaState::kRunning,
                                             &protocol::ReplicaStatus::state));
}

}  // namespace

bool Failing(const protocol::AppStatus& app) {
  return app.state == AppState::kUnhealthy || app.state == AppState::kDeployFailed;
}

void ClusterModel::Tell(protocol::Target next, int next_percent) {
  world_.referee.OnTarget(*this, next);
  Receive([this, next = std::move(next), next_percent] {
    target = next;
    percent = next_percent;
    Apply();
  });
}

void ClusterModel::Ask(std::function<void(protocol::StatusReply)> on_reply) {
  Receive([this, on_reply = std::move(on_reply)] {
    announced_ = false;
    if (controller_ == Controller::kBroken) return on_reply({.error = "the disk is full"});
    on_reply({.status = status_});
  });
}

void ClusterModel::Receive(std::function<void()> message) {
  last_arrival_ = std::max(last_arrival_, world_.universe.now() + world_.Latency());
  world_.universe.At(last_arrival_, [this, message = std::move(message)] {
    inbox_.push_back(message);
    ReadInbox();
  });
}

void ClusterModel::ReadInbox() {
  while (controller_ <= Controller::kBroken && !inbox_.empty()) {
    const auto message = std::move(inbox_.front());
    inbox_.pop_front();
    message();
  }
}

void ClusterModel::SetController(Controller state) {
  world_.universe.Trace(
      "{}: the controller {}", id,
      std::array{"works", "is broken", "hangs", "is dead"}[static_cast<int>(state)]);
  controller_ = state;
  if (state == Controller::kDead) return world_.OnControllerDeath(id);
  announced_ = false;
  summary_.clear();
  Reconcile();
  ReadInbox();
}

void ClusterModel::SetSick(bool sick) {
  sick_ = sick;
  Reconcile();
}

void ClusterModel::KillReplicas() {
  for (auto& [name, app] : apps_) app.replicas.clear();
  world_.OnRoomChange();
}

void ClusterModel::Apply() {
  for (auto& [name, app] : apps_) {
    app.deleting = std::ranges::none_of(
        target.apps, [&, &name = name](const auto& listed) { return listed.config.name == name; });
    if (app.deleting) app.wanted = 0;
  }
  for (const spec::Submission& submission : target.apps) {
    App& app = apps_[submission.config.name];
    const int wanted = ReplicasOf(submission, target);
    const bool retried = app.submission != submission && FlawOf(submission) == Flaw::kNeverStarts;
    const bool updated = app.submission.code != submission.code || retried;
    if (updated) app.updated_at = ReconcileAfter(world_.StartTime());
    if (updated || wanted != app.wanted) app.completed = false;
    answered_errors = answered_errors || FlawOf(submission) == Flaw::kAnswersErrors;
    app.submission = submission;
    app.wanted = wanted;
  }
  Reconcile();
}

Time ClusterModel::ReconcileAfter(Duration delay) {
  world_.universe.After(delay, [this] { Reconcile(); });
  return world_.universe.now() + delay;
}

void ClusterModel::Reconcile(App& app) {
  const Time now = world_.universe.now();
  const auto gone = [&](const Replica& replica) {
    return replica.gone_at && now >= replica.gone_at;
  };
  if (std::erase_if(app.replicas, gone) > 0) world_.OnRoomChange();
  int kept = 0;
  for (Replica& replica : app.replicas) {
    if (replica.gone_at || ++kept <= app.wanted) continue;
    replica.gone_at = ReconcileAfter(world_.universe.Between(Duration(10), Duration(2000)));
  }
  if (FlawOf(app.submission) == Flaw::kNeverStarts) return;
  for (; kept < app.wanted && world_.FreeRoom() > 0; ++kept) {
    app.replicas.push_back({.ready_at = ReconcileAfter(world_.StartTime())});
  }
}

void ClusterModel::Reconcile() {
  if (controller_ != Controller::kWorks) return;
  for (auto& [name, app] : apps_) Reconcile(app);
  std::erase_if(apps_,
                [](const auto& app) { return app.second.deleting && app.second.replicas.empty(); });

  status_ = {.cluster = id, .revision = target.revision, .capacity = target.capacity};
  std::string summary = fmt::format("revision {} at {}%", target.revision, percent);
  for (auto& [name, app] : apps_) {
    const protocol::AppStatus& entry = status_.apps.emplace_back(StatusOf(app));
    if (entry.state == AppState::kRunning) app.completed = true;
    summary += fmt::format(", {} {} ({} run of {}, {} wanted){}", name, RayName(entry.state),
                           Running(entry), app.replicas.size(), app.wanted, entry.message);
  }
  // A replacement for a cluster with no applications has none either.
  const ClusterRecord* stored = world_.record.fleet.Find(id);
  const bool replacement = stored != nullptr && stored->purpose == Purpose::kFailover;
  if ((!apps_.empty() || replacement) && AllRunning())
    proven_percent = std::max(proven_percent, percent);
  if (std::exchange(summary_, summary) == summary) return;
  world_.universe.Trace("{}: {}", id, summary);
  if (!std::exchange(announced_, true)) world_.Notify(ControllerChanged{id});
}

protocol::AppStatus ClusterModel::StatusOf(const App& app) const {
  const Time now = world_.universe.now();
  protocol::AppStatus status{.submission = app.submission, .deployments = {{}}};
  protocol::DeploymentStatus& deployment = status.deployments[0];
  deployment.target.launch.deployment = "Model";
  deployment.target.tuning.graceful_shutdown_timeout = world_.grace;
  deployment.target_replicas = app.wanted;
  int kept = 0;
  for (const Replica& replica : app.replicas) {
    const auto state = now < replica.ready_at ? ReplicaState::kStarting : ReplicaState::kRunning;
    deployment.replicas.push_back({.state = replica.gone_at ? ReplicaState::kStopping : state,
                                   .rank = replica.gone_at ? app.wanted : kept++,
                                   .node = "node"});
  }
  const int running = Running(status);
  if (app.deleting) {
    status.state = AppState::kDeleting;
  } else if (now < app.updated_at) {
    status.state = AppState::kDeploying;
  } else if (FlawOf(app.submission) == Flaw::kNeverStarts) {
    status.state = AppState::kDeployFailed;
  } else if (sick_ || (running < app.wanted && app.completed)) {
    status.state = AppState::kUnhealthy;
  } else {
    status.state = running < app.wanted ? AppState::kDeploying : AppState::kRunning;
  }
  status.waits_for_room = kept < app.wanted && running == kept && !sick_ &&
                          FlawOf(app.submission) != Flaw::kNeverStarts;
  if (status.waits_for_room) status.message = fmt::format("No room for {}.", app.wanted - kept);
  return status;
}

int ClusterModel::RoomHeld() const {
  std::size_t held = 0;
  for (const auto& [name, app] : apps_) held += app.replicas.size();
  return static_cast<int>(held);
}

bool ClusterModel::AllRunning() const {
  return std::ranges::all_of(status_.apps,
                             [](const auto& app) { return app.state == AppState::kRunning; });
}

bool ClusterModel::WaitsForRoom() const {
  return std::ranges::any_of(status_.apps, &protocol::AppStatus::waits_for_room);
}

bool ClusterModel::Down() const {
  return std::ranges::any_of(status_.apps,
                             [](const auto& app) { return Failing(app) && Running(app) == 0; });
}

double ClusterModel::ErrorRate() const {
  const bool flawed = std::ranges::any_of(
      apps_, [](const auto& app) { return FlawOf(app.second.submission) == Flaw::kAnswersErrors; });
  return flawed ? 0.5 : world_.background_error_rate;
}

}  // namespace muster::service::model
