#include "operator/operator.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "operator/api_views.h"
#include "operator/first_deployment.h"

namespace muster::service {
namespace {

// Bounds the cost of following a cluster that changes all the time.
constexpr Duration kStatusPause{20};
constexpr Duration kRetryPause{250};
constexpr Duration kStopMargin = std::chrono::seconds(10);

Fd Duplicate(const Fd& fd) {
  Fd copy(::fcntl(fd.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) ThrowErrno("cannot copy a socket");
  return copy;
}

Duration LongestGrace(const protocol::ClusterStatus& status) {
  Duration longest{0};
  for (const auto& app : status.apps) {
    for (const auto& deployment : app.deployments) {
      longest = std::max(longest, deployment.target.tuning.graceful_shutdown_timeout);
    }
  }
  return longest;
}

bool HasReplicas(const protocol::ClusterStatus& status) {
  return std::ranges::any_of(status.apps, [](const protocol::AppStatus& app) {
    return std::ranges::any_of(app.deployments,
                               [](const auto& deployment) { return !deployment.replicas.empty(); });
  });
}

}  // namespace

Operator::Operator(net::Loop& loop, Startup startup, Console& console)
    : loop_(loop),
      console_(console),
      state_(std::move(startup.state)),
      status_pause_(loop),
      stop_deadline_(loop),
      control_listener_(Duplicate(startup.listeners.control)),
      supervisor_(loop, *state_, std::move(startup.listeners), std::move(startup.gateway), console,
                  [this] { OnStatusChange(); }),
      editor_(loop, *state_, supervisor_, std::move(startup.surroundings)),
      api_(loop, Duplicate(control_listener_), std::move(startup.token),
           {.state = *state_,
            .supervisor = supervisor_,
            .editor = editor_,
            .console = console,
            .shut_down = [this] { Stop(Config::kForget); }}) {
  if (startup.first_deployment) first_revision_ = state_->record().revision;
  console_.Tell(Severity::kInfo,
                fmt::format("Listening on http://{} (control API on http://{}). Ctrl-C stops.",
                            net::ToString(supervisor_.http_address()),
                            net::ToString(net::BoundAddress(control_listener_.get()))));
}

void Operator::Run() {
  loop_.Run();
  if (!failure_.empty()) throw Error(failure_);
}

void Operator::OnSignal(int signal) {
  if (stopping_ && signal == SIGINT) return TearDown();
  Stop(signal == SIGINT ? Config::kForget : Config::kKeep);
}

void Operator::Stop(Config config) {
  if (stopping_) {
    if (config == Config::kForget) stopping_ = config;
    return;
  }
  stopping_ = config;
  editor_.Close();
  console_.Tell(Severity::kInfo, "Stopping once requests have ended. Ctrl-C skips the wait.");
  // Should we die now, the next operator's target must be newer than the one that stops.
  ServiceRecord record = state_->record();
  stop_revision_ = record.revision + 1;
  record.revision = stop_revision_ + 1;
  if (config == Config::kForget) {
    record.intent.apps.clear();
    record.intent.scales.clear();
    record.intent.target_digest.clear();
  }
  try {
    state_->Commit(std::move(record));
  } catch (const Error& error) {
    LogWarning("stopping without a record of it: {}", error.what());
  }
  config == Config::kKeep ? supervisor_.PublishSuspension(stop_revision_)
                          : supervisor_.PublishNothing(stop_revision_);
}

void Operator::OnStatusChange() {
  status_wanted_ = true;
  if (!status_asked_ && !status_pause_.pending()) {
    status_pause_.After(Duration::zero(), [this] { FollowStatus(); });
  }
}

void Operator::FollowStatus() {
  if (!std::exchange(status_wanted_, false) || torn_down_) return;
  status_asked_ = true;
  supervisor_.RequestStatus([this, was_stopping = stopping_.has_value()](StatusOrRefusal reply) {
    status_asked_ = false;
    if (torn_down_) return;
    const auto* status = std::get_if<ServiceStatus>(&reply);
    const std::string refusal = status != nullptr ? "" : std::get<Refusal>(reply).what();
    if (std::exchange(status_refusal_, refusal) != refusal && !refusal.empty()) {
      console_.Tell(Severity::kWarning, refusal);
    }
    status_pause_.After(status != nullptr ? kStatusPause : kRetryPause, [this] { FollowStatus(); });
    if (status != nullptr) return OnStatus(*status);
    status_wanted_ = true;
    // With no working controller, nothing would come of waiting.
    if (was_stopping) TearDown();
  });
}

void Operator::OnStatus(const ServiceStatus& status) {
  if (stopping_) return OnStatusWhileStopping(status.cluster);
  console_.Show(ViewOf(status));
  editor_.CollectCode(status.cluster);
  if (!first_revision_) return;
  const FirstDeployment fate = JudgeFirstDeployment(status.cluster, *first_revision_);
  if (fate != FirstDeployment::kPending) first_revision_.reset();
  if (fate != FirstDeployment::kFailed) return;
  failure_ = "the deployment failed and nothing serves, so Muster has stopped";
  stopping_ = Config::kForget;
  editor_.Close();
  TearDown();
}

void Operator::OnStatusWhileStopping(const protocol::ClusterStatus& status) {
  if (status.revision >= stop_revision_ && !HasReplicas(status)) return TearDown();
  if (stop_deadline_.pending()) return;
  // One grace time for the requests, and one for the process.
  stop_deadline_.After(2 * LongestGrace(status) + kStopMargin, [this] { TearDown(); });
}

void Operator::TearDown() {
  if (std::exchange(torn_down_, true)) return;
  stop_deadline_.Cancel();
  const Config config = stopping_.value_or(Config::kKeep);
  supervisor_.KillController();
  bool freed = false;
  Attempt([&] {
    state_->machine().FreeCluster(supervisor_.cluster());
    freed = true;
  });
  supervisor_.StopGateway();
  Attempt([&] { SweepProcesses(state_->layout()); });
  // A kept cluster knows the last good versions. An unfreed one must stay on record, or its
  // bookings would never be freed.
  if (freed && config == Config::kForget) Attempt([&] { EraseService(*state_); });
  if (failure_.empty()) {
    console_.Tell(Severity::kInfo, config == Config::kKeep
                                       ? "Stopped. The next `muster run` restores the config."
                                       : "Stopped.");
  }
  // Closed only by our exit, so that `muster shutdown` can tell when all is gone.
  std::ignore = control_listener_.Release();
  api_.OnStopped();
  loop_.Post([this] { loop_.Stop(); });
}

// A step that fails is reported at the end, and does not keep the others from running.
void Operator::Attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    LogError("{}", error.what());
    if (failure_.empty()) failure_ = fmt::format("could not finish stopping: {}", error.what());
  }
}

}  // namespace muster::service
