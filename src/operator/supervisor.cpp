#include "operator/supervisor.h"

#include <csignal>

#include "operator/user_files.h"
#include "protocol/gateway.h"

namespace muster::service {
namespace {

constexpr Duration kRecordRetry = std::chrono::seconds(1);

ClusterRecord ClusterOf(const ServiceRecord& record) {
  Require(record.cluster.has_value(), "a supervised service has a cluster");
  return record.cluster.value_or(ClusterRecord{});
}

}  // namespace

Supervisor::Supervisor(net::Loop& loop, ServiceState& state, Listeners listeners,
                       std::optional<Process> gateway, Console& console,
                       net::Callback on_status_change)
    : loop_(loop),
      state_(state),
      cluster_(ClusterOf(state.record()).id),
      listeners_(std::move(listeners)),
      http_address_(net::BoundAddress(listeners_.requests.get())),
      controller_link_(loop, state.layout().ControllerSocket(cluster_),
                       std::move(on_status_change)),
      record_retry_(loop),
      gateway_(loop, "gateway", console, [this] { return StartGateway(); }),
      controller_(loop, "controller", console, [this] { return StartController(); }) {
  const std::optional<ProcessId> controller = ClusterOf(state.record()).controller;
  if (gateway) RecordGateway(gateway->id());
  DialGateway();
  gateway_.Begin(std::move(gateway));
  controller_.Begin(controller ? Process::Adopt(*controller) : std::nullopt);
  Publish();
}

void Supervisor::Publish() {
  const ServiceRecord& record = state_.record();
  SendGatewayOptions();
  controller_link_.SetTarget({.revision = record.revision,
                              .apps = record.intent.apps,
                              .capacity = record.intent.target_capacity,
                              .scales = record.intent.scales});
}

void Supervisor::PublishNothing(std::int64_t revision) {
  controller_link_.SetTarget({.revision = revision});
}

void Supervisor::PublishSuspension(std::int64_t revision) {
  controller_link_.SetTarget(
      {.revision = revision, .apps = state_.record().intent.apps, .suspended = true});
}

void Supervisor::RequestStatus(std::function<void(StatusOrRefusal)> on_status) {
  controller_link_.RequestStatus([this, on_status = std::move(on_status)](auto reply) {
    if (!reply.status) return on_status(NoStatus(reply.error));
    ServiceStatus status{.cluster = std::move(*reply.status),
                         .http = state_.record().intent.http,
                         .operator_pid = ::getpid(),
                         .controller_pid = controller_.pid(),
                         .gateway_pid = gateway_.pid(),
                         .state_dir = state_.layout().root()};
    status.http.host = http_address_.host;
    status.http.port = http_address_.port;
    on_status(std::move(status));
  });
}

Refusal Supervisor::NoStatus(const std::string& cause) const {
  if (!cause.empty()) return {Refusal::Kind::kUnavailable, "the controller cannot work: " + cause};
  const std::string& fault = controller_.last_fault();
  return {Refusal::Kind::kUnavailable,
          fmt::format("the controller does not answer{}. Its log is {}",
                      fault.empty() ? "" : " (the last one " + fault + ")",
                      (state_.layout().Logs() / "controller.log").string())};
}

void Supervisor::KillController() { controller_.End(SIGKILL); }

void Supervisor::StopGateway() {
  record_retry_.Cancel();
  gateway_.End(SIGTERM);
  listeners_ = {};
}

SpawnOptions Supervisor::OptionsFor(const std::string& role) const {
  Environment environment = CurrentEnvironment();
  environment.erase(kTokenVariable);
  environment[std::string(protocol::Layout::kServiceVariable)] = state_.layout().service_id();
  return {.program = ThisProgram(),
          .arguments = {role},
          .environment = std::move(environment),
          .output = state_.layout().Logs() / (role + ".log")};
}

Process Supervisor::StartGateway() {
  SpawnOptions options = OptionsFor("gateway");
  options.pass_fds = {listeners_.requests.get(), listeners_.control.get()};
  HeldProcess held(options);
  RecordGateway(held.id());
  DialGateway();
  return std::move(held).Release(
      protocol::Encode(protocol::GatewayBootstrap{.state_dir = state_.layout().root(),
                                                  .http = state_.record().intent.http,
                                                  .split = {.active = cluster_}}));
}

// A full disk must not stop the serving, so a gateway runs even before it can be recorded. The next
// operator would find it all the same, by its handover socket.
void Supervisor::RecordGateway(const ProcessId& id) {
  record_retry_.Cancel();
  ServiceRecord record = state_.record();
  if (std::exchange(record.gateway, id) == id) return;
  try {
    state_.Commit(std::move(record));
  } catch (const Error& error) {
    LogWarning("cannot record the gateway yet: {}", error.what());
    record_retry_.After(kRecordRetry, [this, id] { RecordGateway(id); });
  }
}

Process Supervisor::StartController() {
  // Only before its first controller: later, a missing scope is lost state and must be noticed.
  if (!ClusterOf(state_.record()).controller) state_.store().CreateScope(cluster_);
  HeldProcess held(OptionsFor("controller"));
  ServiceRecord record = state_.record();
  record.cluster = {.id = cluster_, .controller = held.id()};
  state_.Commit(std::move(record));
  controller_link_.Redial();
  return std::move(held).Release(protocol::Encode(
      protocol::ControllerBootstrap{.state_dir = state_.layout().root(), .cluster = cluster_}));
}

void Supervisor::DialGateway() {
  gateway_link_.emplace(loop_, state_.layout().GatewaySocket(),
                        net::Link::Handlers{.on_connect = [this] { SendGatewayOptions(); },
                                            .on_message = [](std::string_view) {}});
}

void Supervisor::SendGatewayOptions() {
  if (!gateway_link_) return;
  gateway_link_->Send(protocol::Encode(protocol::ToGateway(protocol::GatewayOptions{
      .http = state_.record().intent.http, .split = {.active = cluster_}})));
}

}  // namespace muster::service
