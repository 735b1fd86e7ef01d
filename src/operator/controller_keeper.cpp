#include "operator/controller_keeper.h"

#include "base/files.h"

namespace muster::service {

std::optional<Process> AdoptController(const ServiceRecord& record, const ClusterId& cluster) {
  const ClusterRecord* found = record.fleet.Find(cluster);
  if (found == nullptr || !found->controller) return std::nullopt;
  return Process::Adopt(*found->controller);
}

ControllerKeeper::ControllerKeeper(net::Loop& loop, ServiceState& state, ClusterId cluster,
                                   Console& console, net::Callback on_change)
    : state_(state),
      cluster_(std::move(cluster)),
      console_(console),
      link_(loop, state.layout().ControllerSocket(cluster_),
            {.on_change = std::move(on_change),
             .on_reply = std::bind_front(&ControllerKeeper::Note, this)}),
      child_(loop, "controller of cluster " + cluster_, console, [this] { return Start(); }) {
  child_.Begin(AdoptController(state.record(), cluster_));
}

ControllerReport ControllerKeeper::report() const {
  ControllerReport report = report_;
  report.pid = child_.pid();
  return report;
}

Process ControllerKeeper::Start() {
  const protocol::Layout& layout = state_.layout();
  ServiceRecord record = state_.record();
  ClusterRecord* cluster = record.fleet.Find(cluster_);
  Require(cluster != nullptr, "a cluster with a controller is on record");
  // Only before its first controller: later, a missing scope is lost state and must be noticed.
  if (!cluster->controller) state_.store().CreateScope(cluster_);
  std::error_code left_to_the_spawn;
  fs::create_directories(layout.ClusterLogs() / cluster_, left_to_the_spawn);
  HeldProcess held(OptionsForRole("controller", layout, layout.ClusterLogs() / cluster_));
  cluster->controller = held.id();
  state_.Commit(std::move(record));
  link_.Redial();
  return std::move(held).Release(protocol::Encode(
      protocol::ControllerBootstrap{.state_dir = layout.root(), .cluster = cluster_}));
}

void ControllerKeeper::Note(const protocol::StatusReply& reply) {
  if (reply.status) {
    report_ = {.status = std::make_shared<const protocol::ClusterStatus>(*reply.status),
               .error = ""};
  } else if (std::string error = ErrorOf(reply); error != report_.error) {
    console_.Tell(Severity::kWarning, fmt::format("cluster {}: {}", cluster_, error));
    report_.error = std::move(error);
  }
}

std::string ControllerKeeper::ErrorOf(const protocol::StatusReply& reply) const {
  if (!reply.error.empty()) return "the controller cannot work: " + reply.error;
  const std::string& fault = child_.last_fault();
  return fmt::format("the controller does not answer{}. Its log is {}",
                     fault.empty() ? "" : " (the last one " + fault + ")",
                     (state_.layout().ClusterLogs() / cluster_ / "controller.log").string());
}

}  // namespace muster::service
