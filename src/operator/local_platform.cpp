#include "operator/local_platform.h"

#include <unistd.h>

#include <csignal>

#include "protocol/event_tally.h"

namespace muster::service {

LocalPlatform::LocalPlatform(net::Loop& loop, ServiceState& state, Listeners listeners,
                             const Fd& metrics_listener, Console& console)
    : loop_(loop),
      state_(state),
      console_(console),
      events_(state.layout().Events()),
      gateway_(loop, state, std::move(listeners), console,
               [this](protocol::TrafficReport report) { handlers_.on_traffic(std::move(report)); }),
      remover_(loop, state, [this](const ClusterId& cluster) { handlers_.on_removed(cluster); }) {
  if (metrics_listener) metrics_address_ = net::BoundAddress(metrics_listener.get());
}

void LocalPlatform::KillControllers() {
  for (auto& [cluster, controller] : controllers_) controller.child().End(SIGKILL);
  remover_.Close();
}

void LocalPlatform::RunController(const ClusterId& cluster) {
  const auto dial = [this, cluster] {
    handlers_.on_controller(cluster, state_.layout().ControllerSocket(cluster));
  };
  dial();
  controllers_.try_emplace(cluster, loop_, state_, cluster, console_, dial);
}

void LocalPlatform::RemoveCluster(const ClusterId& cluster) {
  auto kept = controllers_.extract(cluster);
  remover_.Remove(cluster,
                  kept ? kept.mapped().child().Release() : AdoptController(record(), cluster));
}

// Controllers write their own.
void LocalPlatform::Announce(const protocol::Event& event, const ClusterId& cluster) {
  if (!cluster.empty()) return;
  events_.Append(protocol::Encode(event));
  protocol::CountEvent(tally_, event);
}

std::string LocalPlatform::ExplainSilence(const ClusterId& cluster) const {
  const std::string& fault = controllers_.at(cluster).child().last_fault();
  return fmt::format("the controller does not answer{}. Its log is {}",
                     fault.empty() ? "" : " (the last one " + fault + ")",
                     (state_.layout().ClusterLogs() / cluster / "controller.log").string());
}

// All clusters share the state files, so a controller that hangs inside a transaction would keep
// its own replacement from being stored. Its death unlocks them, and costs nothing else.
void LocalPlatform::FreeStoreFrom(const ClusterId& cluster) {
  controllers_.at(cluster).child().Kill();
}

void LocalPlatform::Describe(ServiceStatus& status) const {
  const protocol::Layout& layout = state_.layout();
  status.http.host = gateway_.address().host;
  status.http.port = gateway_.address().port;
  status.metrics = metrics_address_;
  status.operator_pid = ::getpid();
  status.gateway_pid = gateway_.pid();
  status.has_gateway = status.gateway_pid.has_value();
  status.state_dir = layout.root();
  status.handles_socket = "@" + layout.HandleSocket();
  status.tasks_key_file = layout.TaskKey();
  if (!status.active.empty()) status.tasks_socket = "@" + layout.DriverSocket(status.active);
  for (auto& [cluster, report] : status.controllers) {
    report.pid = controllers_.at(cluster).child().pid();
  }
}

metrics::GatewaySites LocalPlatform::Gateways() const {
  return {{"local", {.link = state_.layout().GatewaySocket(), .ip = gateway_.address().host}}};
}

}  // namespace muster::service
