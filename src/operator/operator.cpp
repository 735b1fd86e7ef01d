#include "operator/operator.h"

#include <fcntl.h>

#include <csignal>

#include "operator/api_views.h"
#include "operator/first_deployment.h"
#include "operator/log_routes.h"
#include "operator/node_routes.h"

namespace muster::service {
namespace {

Fd Duplicate(const Fd& fd) {
  Fd copy(::fcntl(fd.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) ThrowErrno("cannot copy a socket");
  return copy;
}

std::vector<scheduler::Node> NodesOf(engine::Machine& machine) {
  std::vector<scheduler::Node> nodes;
  for (const engine::NodeState& state : machine.Nodes()) {
    nodes.push_back({state.node.name, state.node.resources, state.draining, state.node.labels});
  }
  return nodes;
}

}  // namespace

Operator::Operator(net::Loop& loop, Startup startup, Console& console)
    : loop_(loop),
      console_(console),
      state_(std::move(startup.state)),
      control_listener_(Duplicate(startup.listeners.control)),
      platform_(loop, *state_, std::move(startup.listeners), startup.metrics_listener, console),
      changes_(*state_, std::move(startup.surroundings), platform_.gateway().address()),
      supervisor_(loop, platform_, console,
                  {.on_change = [this] { OnChange(); }, .on_tear_down = [this] { TearDown(); }}),
      editor_(loop, changes_, supervisor_),
      plans_(loop, {supervisor_, editor_, changes_, [this] { return NodesOf(state_->machine()); }}),
      monitor_(loop, platform_, supervisor_, std::move(startup.metrics_listener)),
      api_(loop, Duplicate(control_listener_), std::move(startup.token),
           {.supervisor = supervisor_,
            .editor = editor_,
            .changes = changes_,
            .console = console,
            .session = state_->layout().service_id(),
            .more_routes = monitor_.WithRoutes(LocalRoutes()),
            .shut_down = [this] { Stop(Config::kForget); }}) {
  platform_.gateway().Begin(std::move(startup.gateway));
  if (startup.first_deployment) first_revision_ = state_->record().revision;
  console_.Tell(Severity::kInfo,
                fmt::format("Listening on {}://{} (control API on http://{}). Ctrl-C stops.",
                            state_->record().intent.http.tls ? "https" : "http",
                            net::ToString(platform_.gateway().address()),
                            net::ToString(net::BoundAddress(control_listener_.get()))));
}

std::vector<Route> Operator::LocalRoutes() {
  std::vector<Route> routes = LogRoutes(loop_, state_->layout());
  std::ranges::move(NodeRoutes(loop_, state_->machine(), editor_), std::back_inserter(routes));
  routes.push_back(plans_.Get());
  return routes;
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
  supervisor_.BeginStop({.forget = config == Config::kForget});
}

void Operator::OnChange() {
  if (stopping_) return;
  const ServiceStatus status = supervisor_.LastStatus();
  console_.Show(ViewOf(status));
  editor_.CollectCode();
  JudgeFirst(status);
}

void Operator::JudgeFirst(const ServiceStatus& status) {
  if (!first_revision_) return;
  const FirstDeployment fate =
      JudgeFirstDeployment(*status.ReportOf(status.latest).status, *first_revision_);
  if (fate != FirstDeployment::kPending) first_revision_.reset();
  if (fate != FirstDeployment::kFailed) return;
  failure_ = "the deployment failed and nothing serves, so Muster has stopped";
  stopping_ = Config::kForget;
  editor_.Close();
  TearDown();
}

void Operator::TearDown() {
  if (std::exchange(torn_down_, true)) return;
  const Config config = stopping_.value_or(Config::kKeep);
  supervisor_.End();
  platform_.KillControllers();
  bool freed = false;
  Attempt([&] {
    FreeClusters(*state_);
    freed = true;
  });
  platform_.gateway().End();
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
