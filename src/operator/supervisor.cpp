#include "operator/supervisor.h"

#include <memory>

#include "base/digest.h"
#include "service/targets.h"

namespace muster::service {
namespace {

constexpr Duration kStatusPatience = std::chrono::seconds(5);
constexpr Duration kSnapshotPatience = std::chrono::seconds(30);
// A user is not kept waiting for a controller that is already known to hang.
constexpr Duration kPatienceWithTheSilent{500};

ClusterId IdOf(const ClusterRecord* cluster) { return cluster != nullptr ? cluster->id : ""; }

}  // namespace

Supervisor::Supervisor(net::Loop& loop, Platform& platform, Console& console, Handlers handlers)
    : loop_(loop),
      platform_(platform),
      console_(console),
      handlers_(std::move(handlers)),
      service_([] { return RandomHex(4); }),
      wake_(loop),
      change_(loop) {
  const auto on_controller = [this](const ClusterId& cluster, net::LinkAddress address) {
    controllers_.at(cluster).link.Dial(std::move(address));
  };
  const auto on_removed = [this](const ClusterId& cluster) {
    NodesChanged();  // Others may wait for its room.
    Handle(ClusterDeleted{cluster});
  };
  platform_.SetHandlers({on_controller, on_removed,
                         [this](protocol::TrafficReport report) { Handle(std::move(report)); }});
  Handle(Wake{});
}

void Supervisor::RecordChanged() {
  Handle(Wake{});
  platform_.FollowRecord();
}

void Supervisor::NodesChanged() {
  for (auto& [cluster, controller] : controllers_) controller.link.NodesChanged();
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
    const Duration patience = controller.link.silent() ? kPatienceWithTheSilent : kStatusPatience;
    controller.link.RequestStatus(patience, std::bind_front(on_reply, cluster));
  }
}

void Supervisor::RequestSnapshots(std::function<void(Snapshots)> on_snapshots) {
  if (controllers_.empty()) return on_snapshots({});
  const auto on_reply = [replies = std::make_shared<Snapshots>(), asked = controllers_.size(),
                         on_snapshots = std::move(on_snapshots)](const ClusterId& cluster,
                                                                 protocol::SnapshotReply reply) {
    replies->emplace(cluster, std::move(reply));
    if (replies->size() == asked) on_snapshots(std::move(*replies));
  };
  for (auto& [cluster, controller] : controllers_) {
    const Duration patience = controller.link.silent() ? kStatusPatience : kSnapshotPatience;
    controller.link.RequestSnapshot(patience, std::bind_front(on_reply, cluster));
  }
}

ServiceStatus Supervisor::LastStatus() const {
  const ServiceRecord& record = platform_.record();
  ServiceStatus status{.overview = service_.Describe(record, loop_.Now()),
                       .active = IdOf(record.fleet.Find(Role::kActive)),
                       .latest = IdOf(ClusterWithLatestConfig(record.fleet)),
                       .target_capacity = record.intent.target_capacity,
                       .http = record.intent.http};
  for (const auto& [cluster, controller] : controllers_) {
    status.controllers[cluster] = controller.report;
  }
  platform_.Describe(status);
  return status;
}

std::optional<std::set<std::string>> Supervisor::CodeNeeded() const {
  return service_.CodeNeeded(platform_.record());
}

void Supervisor::End() {
  ended_ = true;
  wake_.Cancel();
  change_.Cancel();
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
  if (platform_.Shaken()) service_.ExcuseSilence(loop_.Now());
  Step step = service_.Handle(platform_.record(), input, loop_.Now());
  if (!step.record) return step;
  try {
    platform_.Commit(std::move(*step.record));
    store_failure_.clear();
    return step;
  } catch (const Error& error) {
    if (std::exchange(store_failure_, error.what()) != error.what()) {
      console_.Tell(Severity::kWarning,
                    "clusters stay as they are until this is cured: " + store_failure_);
    }
    FreeStore();
    return service_.Handle(platform_.record(), StoreFailed{store_failure_}, loop_.Now());
  }
}

void Supervisor::Run(const RunController& command) {
  const ClusterId& cluster = command.cluster;
  const ControllerLink::Handlers handlers{
      .on_change = [this, cluster] { Handle(ControllerChanged{cluster}); },
      .on_reply = std::bind_front(&Supervisor::Note, this, cluster),
      .on_event = [this, cluster](const auto& event) { platform_.Announce(event, cluster); }};
  controllers_.try_emplace(cluster, loop_, handlers);
  platform_.RunController(cluster);
}

void Supervisor::Run(SendTarget command) {
  controllers_.at(command.cluster).link.SetTarget(std::move(command.target));
}

void Supervisor::Run(const AskStatus& command) {
  const auto on_status = [this, cluster = command.cluster](const protocol::StatusReply& reply) {
    asked_.erase(cluster);
    if (!reply.error.empty() || !store_failure_.empty()) FreeStore();
    Handle(ControllerReplied{.cluster = cluster, .reply = reply});
  };
  asked_.insert(command.cluster);
  controllers_.at(command.cluster).link.RequestStatus(kStatusPatience, on_status);
}

void Supervisor::Run(const DeleteCluster& command) {
  if (auto kept = controllers_.extract(command.cluster)) kept.mapped().link.Close();
  platform_.RemoveCluster(command.cluster);
}

void Supervisor::Run(const protocol::Event& event) {
  platform_.Announce(event, "");
  console_.Tell(event.severity, event.message);
}

void Supervisor::Note(const ClusterId& cluster, const protocol::StatusReply& reply) {
  ControllerReport& report = controllers_.at(cluster).report;
  if (reply.status) {
    report = {.status = std::make_shared<const protocol::ClusterStatus>(*reply.status),
              .error = ""};
    return;
  }
  const std::string error = reply.error.empty() ? platform_.ExplainSilence(cluster)
                                                : "the controller cannot work: " + reply.error;
  if (std::exchange(report.error, error) == error) return;
  console_.Tell(Severity::kWarning, fmt::format("cluster {}: {}", cluster, error));
}

void Supervisor::FreeStore() {
  for (const auto& [cluster, controller] : controllers_) {
    if (controller.link.silent()) platform_.FreeStoreFrom(cluster);
  }
}

}  // namespace muster::service
