#include "operator/gateway_keeper.h"

#include <csignal>

#include "service/targets.h"

namespace muster::service {
namespace {

constexpr Duration kRecordRetry = std::chrono::seconds(1);

}  // namespace

GatewayKeeper::GatewayKeeper(net::Loop& loop, ServiceState& state, Listeners listeners,
                             Console& console, OnReport on_report)
    : loop_(loop),
      state_(state),
      listeners_(std::move(listeners)),
      address_(net::BoundAddress(listeners_.requests.get())),
      on_report_(std::move(on_report)),
      split_(SplitOf(state.record().fleet)),
      record_retry_(loop),
      child_(loop, "gateway", console, [this] { return Start(); }) {}

void GatewayKeeper::Begin(std::optional<Process> survivor) {
  if (survivor) Record(survivor->id());
  Dial();
  child_.Begin(std::move(survivor));
}

void GatewayKeeper::End() {
  record_retry_.Cancel();
  child_.End(SIGTERM);
  listeners_ = {};
}

void GatewayKeeper::SetSplit(protocol::Split split) {
  split_ = std::move(split);
  SendOptions();
}

void GatewayKeeper::SendOptions() {
  if (!link_) return;
  link_->Send(protocol::Encode(protocol::ToGateway(
      protocol::GatewayOptions{.http = state_.record().intent.http, .split = split_})));
}

Process GatewayKeeper::Start() {
  const protocol::Layout& layout = state_.layout();
  SpawnOptions options = OptionsForRole("gateway", layout, layout.Logs());
  options.pass_fds = {listeners_.requests.get(), listeners_.control.get()};
  HeldProcess held(options);
  Record(held.id());
  Dial();
  return std::move(held).Release(protocol::Encode(protocol::GatewayBootstrap{
      .state_dir = layout.root(), .http = state_.record().intent.http, .split = split_}));
}

// A full disk must not stop the serving, so a gateway runs even before it can be recorded. The next
// operator would find it all the same, by its handover socket.
void GatewayKeeper::Record(const ProcessId& id) {
  record_retry_.Cancel();
  ServiceRecord record = state_.record();
  if (std::exchange(record.gateway, id) == id) return;
  try {
    state_.Commit(std::move(record));
  } catch (const Error& error) {
    LogWarning("cannot record the gateway yet: {}", error.what());
    record_retry_.After(kRecordRetry, [this, id] { Record(id); });
  }
}

void GatewayKeeper::Dial() {
  const auto on_message = [this](std::string_view text) {
    on_report_(protocol::Decode<protocol::TrafficReport>(text));
  };
  link_.emplace(
      loop_, state_.layout().GatewaySocket(),
      net::Link::Handlers{.on_connect = [this] { SendOptions(); }, .on_message = on_message});
}

}  // namespace muster::service
