#include "operator/supervisor.h"

#include <csignal>
#include <memory>

#include "base/digest.h"
#include "service/targets.h"

namespace muster::service {
namespace {

constexpr Duration kStatusPatience = std::chrono::seconds(5);
// A user is not kept waiting for a controller that is already known to hang.
constexpr Duration kPatienceWithTheSilent{500};

ClusterId IdOf(const ClusterRecord* cluster) { return cluster != nullptr ? cluster->id : ""; }

}  // namespace

Supervisor::Supervisor(net::Loop& loop, ServiceState& state, Listeners listeners,
                       std::optional<Process> gateway, Console& console, Handlers handlers)
    : loop_(loop),
      state_(state),
      console_(console),
      handlers_(std::move(handlers)),
      events_(state.layout().Events()),
      service_([] { return RandomHex(4); }),
      wake_(loop),
      change_(loop),
      gateway_(loop, state, std::move(listeners), console,
               [this](protocol::TrafficReport report) { Handle(std::move(report)); }),
      remover_(loop, state, [this](const ClusterId& cluster) {
        NodesChanged();  // Others may wait for its room.
        Handle(ClusterDeleted{cluster});
      }) {
  Handle(Wake{});
  gateway_.Begin(std::move(gateway));
}

void Supervisor::RecordChanged() {
  Handle(Wake{});
  gateway_.SendOptions();
}

void Supervisor::NodesChanged() {
  for (auto& [cluster, controller] : controllers_) controller.link().NodesChanged();
}

void Supervisor::RequestStatus(std::function<void(ServiceStatus)> on_status) {
  if (controllers_.empty()) return on_status(LastStatus());
  // Shared by the questions, of which the last to be answered calls back.
  const auto unanswered = std::make_shared<std::size_t>(controllers_.size());
  const auto on_reply = [this, unanswered, on_status = std::move(on_status)](
                            const ClusterId& cluster, const protocol::StatusReply& reply) {
    if (reply.status && !asked_.contains(cluster)) {
      Handle(ControllerReplied{.cluster = cluster, .reply = reply});
    }
    if (--*unanswered == 0) on_status(LastStatus());
  };
  for (auto& [cluster, controller] : controllers_) {
    const Duration patience = controller.link().silent() ? kPatienceWithTheSilent : kStatusPatience;
    controller.link().RequestStatus(patience, std::bind_front(on_reply, cluster));
  }
}

ServiceStatus Supervisor::LastStatus() const {
  const ServiceRecord& record = state_.record();
  ServiceStatus status{.layout = state_.layout(),
                       .overview = service_.Describe(record, loop_.Now()),
                       .active = IdOf(record.fleet.Find(Role::kActive)),
                       .latest = IdOf(ClusterWithLatestConfig(record.fleet)),
                       .target_capacity = record.intent.target_capacity,
                       .http = record.intent.http,
                       .operator_pid = ::getpid(),
                       .gateway_pid = gateway_.pid()};
  status.http.host = http_address().host;
  status.http.port = http_address().port;
  for (const auto& [cluster, controller] : controllers_) {
    status.controllers[cluster] = controller.report();
  }
  return status;
}

std::optional<std::set<std::string>> Supervisor::CodeNeeded() const {
  return service_.CodeNeeded(state_.record());
}

void Supervisor::KillControllers() {
  ended_ = true;
  wake_.Cancel();
  change_.Cancel();
  for (auto& [cluster, controller] : controllers_) controller.child().End(SIGKILL);
  remover_.Close();
}

void Supervisor::Handle(Input input) {
  if (ended_) return;
  inputs_.push_back(std::move(input));
  if (inputs_.size() > 1) return;
  for (; !inputs_.empty(); inputs_.pop_front()) {
    Step step = Decide(inputs_.front());
    if (step.wake_at) {
      wake_.After(*step.wake_at - loop_.Now(), [this] { Handle(Wake{}); });
    } else {
      wake_.Cancel();
    }
    for (Command& command : step.commands) {
      std::visit([this](auto& known) { Run(std::move(known)); }, command);
    }
  }
  if (!change_.pending()) change_.After(Duration::zero(), handlers_.on_change);
}

// Returns a step whose record, if it had one, is stored.
Step Supervisor::Decide(const Input& input) {
  Step step = service_.Handle(state_.record(), input, loop_.Now());
  if (!step.record) return step;
  try {
    state_.Commit(std::move(*step.record));
    store_failure_.clear();
    return step;
  } catch (const Error& error) {
    if (std::exchange(store_failure_, error.what()) != error.what()) {
      console_.Tell(Severity::kWarning,
                    "clusters stay as they are until this is cured: " + store_failure_);
    }
    KillSilentControllers();
    return service_.Handle(state_.record(), StoreFailed{}, loop_.Now());
  }
}

void Supervisor::Run(const RunController& command) {
  const ClusterId& cluster = command.cluster;
  controllers_.try_emplace(cluster, loop_, state_, cluster, console_,
                           [this, cluster] { Handle(ControllerChanged{cluster}); });
}

void Supervisor::Run(SendTarget command) {
  controllers_.at(command.cluster).link().SetTarget(std::move(command.target));
}

void Supervisor::Run(const AskStatus& command) {
  const auto on_status = [this, cluster = command.cluster](const protocol::StatusReply& reply) {
    asked_.erase(cluster);
    if (!reply.error.empty() || !store_failure_.empty()) KillSilentControllers();
    Handle(ControllerReplied{.cluster = cluster, .reply = reply});
  };
  asked_.insert(command.cluster);
  controllers_.at(command.cluster).link().RequestStatus(kStatusPatience, on_status);
}

void Supervisor::Run(const DeleteCluster& command) {
  const ClusterId& cluster = command.cluster;
  const auto kept = controllers_.find(cluster);
  if (kept == controllers_.end()) {
    return remover_.Remove(cluster, AdoptController(state_.record(), cluster));
  }
  remover_.Remove(cluster, kept->second.child().Release());
  kept->second.link().Close();
  controllers_.erase(kept);
}

void Supervisor::Run(const protocol::Event& event) {
  events_.Append(protocol::Encode(event));
  console_.Tell(event.severity, event.message);
}

// All clusters share the state files, so a controller that hangs inside a transaction would keep
// its own replacement from being stored. Its death unlocks them, and costs nothing else.
void Supervisor::KillSilentControllers() {
  for (auto& [cluster, controller] : controllers_) {
    if (controller.link().silent()) controller.child().Kill();
  }
}

}  // namespace muster::service
