#include "gateway/control.h"

#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/overloaded.h"
#include "base/process.h"
#include "gateway/encoding.h"

namespace muster::gateway {
namespace {

// Saving a large table may take a fifth of the time at most; updates pile up in between.
constexpr int kRestPerSave = 4;
constexpr Duration kLongestRest{250};
constexpr Duration kRetryPause = std::chrono::seconds(1);

}  // namespace

Control::Control(Proxy& proxy, const protocol::Layout& layout)
    : proxy_(proxy),
      path_(layout.SavedRoutes()),
      boot_(BootId()),
      confirm_(proxy.loop),
      retry_(proxy.loop),
      links_(proxy.loop, layout.GatewaySocket(),
             {.on_message = [this](auto peer, auto message) { OnMessage(peer, message); }}) {
  proxy_.on_drained = [this](const ClusterId& cluster) { ConfirmSoon(cluster); };
  Restore();
}

void Control::Restore() {
  if (std::error_code ignored; !fs::exists(path_, ignored)) return;
  try {
    for (const auto& table : DecodeSavedRoutes(ReadFile(path_), boot_)) {
      proxy_.dispatcher.Apply(table, proxy_.loop.Now());
    }
  } catch (const Error& error) {
    LogWarning("starting without the routes in {}: {}", path_.string(), error.what());
  }
}

void Control::OnMessage(net::LinkServer::Peer peer, std::string_view message) {
  std::visit(Overloaded{
                 [&](const protocol::RouteUpdate& update) { OnUpdate(peer, update); },
                 [&](const protocol::GatewayOptions& options) {
                   proxy_.SetOptions(options.http);
                   proxy_.dispatcher.Activate(options.split.active);
                 },
             },
             protocol::Decode<protocol::ToGateway>(message));
}

void Control::OnUpdate(net::LinkServer::Peer peer, const protocol::RouteUpdate& update) {
  if (!proxy_.dispatcher.Apply(update, proxy_.loop.Now())) {
    return LogWarning("ignored stale routes of cluster {}: term {}, sequence {}", update.cluster,
                      update.term, update.sequence);
  }
  controllers_[update.cluster] = peer;
  unsaved_ = true;
  ConfirmSoon(update.cluster);
}

void Control::ConfirmSoon(const ClusterId& cluster) {
  unconfirmed_.insert(cluster);
  if (confirm_.pending()) return;
  confirm_.After(unsaved_ ? next_save_ - proxy_.loop.Now() : Duration::zero(),
                 [this] { SaveAndConfirm(); });
}

void Control::SaveAndConfirm() {
  if (unsaved_ && !Save()) return;
  for (const ClusterId& cluster : std::exchange(unconfirmed_, {})) {
    const auto controller = controllers_.find(cluster);
    if (controller == controllers_.end()) continue;
    const RouteTable& table = proxy_.dispatcher.tables().at(cluster);
    const protocol::RoutesConfirmed confirmed{.term = table.term(),
                                              .sequence = table.sequence(),
                                              .draining = proxy_.dispatcher.Draining(cluster)};
    links_.Send(controller->second, protocol::Encode(protocol::FromGateway(confirmed)));
  }
}

bool Control::Save() {
  const Time began = proxy_.loop.Now();
  std::vector<protocol::RouteUpdate> tables;
  for (const auto& [cluster, table] : proxy_.dispatcher.tables()) {
    tables.push_back(table.AsUpdate(cluster));
  }
  try {
    ReplaceFile(path_, EncodeSavedRoutes(std::move(tables), boot_), Survives::kProcessCrash);
  } catch (const Error& error) {
    if (!std::exchange(saving_fails_, true)) {
      LogError("{}. A new gateway would have to wait for the controller's routes.", error.what());
    }
    retry_.After(kRetryPause, [this] { SaveAndConfirm(); });
    std::error_code not_removed;
    fs::remove(path_, not_removed);
    return !not_removed;
  }
  if (std::exchange(saving_fails_, false)) LogInfo("routes are being saved again");
  unsaved_ = false;
  const Time now = proxy_.loop.Now();
  next_save_ = now + std::min(kRestPerSave * (now - began), kLongestRest);
  return true;
}

}  // namespace muster::gateway
