#include "gateway/control.h"

#include <algorithm>
#include <system_error>
#include <utility>
#include <vector>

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

Control::Control(Proxy& proxy, const protocol::Layout& layout, net::LinkAddress address,
                 const std::optional<protocol::GatewayOptions>& options)
    : proxy_(proxy),
      path_(layout.SavedRoutes()),
      options_path_(options ? fs::path() : layout.root() / "options.json"),
      boot_(BootId()),
      confirm_(proxy.loop),
      retry_(proxy.loop),
      links_(proxy.loop, std::move(address),
             {.on_connect = [this](Peer peer) { last_totals_[peer] = TrafficTotals(); },
              .on_message = [this](Peer peer, auto message) { OnMessage(peer, message); },
              .on_disconnect = [this](Peer peer) { OnDisconnect(peer); }}) {
  proxy_.on_drained = [this](const ClusterId& cluster) { ConfirmSoon(cluster); };
  proxy_.on_load = [this](const auto& cluster, const auto& report) { Tell(cluster, report); };
  options ? Adopt(*options) : RestoreOptions();
  RestoreRoutes();
  NoteWhetherInformed();
}

void Control::RestoreOptions() {
  if (std::error_code ignored; !fs::exists(options_path_, ignored)) return;
  try {
    const auto saved = protocol::Decode<protocol::ToGateway>(ReadFile(options_path_));
    if (const auto* options = std::get_if<protocol::GatewayOptions>(&saved)) Adopt(*options);
  } catch (const Error& error) {
    LogWarning("starting without the options in {}: {}", options_path_.string(), error.what());
  }
}

void Control::Adopt(const protocol::GatewayOptions& options) {
  if (!proxy_.draining) proxy_.SetOptions(options.http);  // That could open a port again.
  proxy_.dispatcher.SetSplit(options.split, proxy_.loop.Now());
  has_options_ = true;
}

void Control::SaveOptions(const protocol::GatewayOptions& options) {
  if (options_path_.empty()) return;
  const std::string text = protocol::Encode(protocol::ToGateway(options));
  if (std::exchange(saved_options_, text) == text) return;
  try {
    ReplaceFile(options_path_, text, Survives::kProcessCrash);
  } catch (const Error& error) {
    LogError("{}. A new gateway would have to wait for the operator.", error.what());
    std::error_code ignored;
    fs::remove(options_path_, ignored);
  }
}

void Control::WhenInformed(std::function<void()> callback) {
  on_informed_ = std::move(callback);
  NoteWhetherInformed();
}

void Control::NoteWhetherInformed() {
  const Dispatcher& dispatcher = proxy_.dispatcher;
  const protocol::Split& split = dispatcher.split();
  const bool shared = !split.pending.empty() && split.pending_percent > 0;
  const bool has_routes =
      dispatcher.active_table() != nullptr && (!shared || dispatcher.pending_table() != nullptr);
  if (has_options_ && (split.active.empty() || has_routes)) informed_ = true;
  if (informed_ && on_informed_) std::exchange(on_informed_, nullptr)();
}

void Control::RestoreRoutes() {
  if (std::error_code ignored; !fs::exists(path_, ignored)) return;
  const std::vector<ClusterId> named = NamedIn(proxy_.dispatcher.split());
  try {
    for (const auto& table : DecodeSavedRoutes(ReadFile(path_), boot_)) {
      if (std::ranges::count(named, table.cluster) == 0) {
        unsaved_ = true;
      } else {
        proxy_.dispatcher.Apply(table, proxy_.loop.Now());
      }
    }
  } catch (const Error& error) {
    LogWarning("starting without the routes in {}: {}", path_.string(), error.what());
  }
  SaveAndConfirm();
}

void Control::OnMessage(Peer peer, std::string_view message) {
  std::visit(Overloaded{
                 [&](const protocol::RouteUpdate& update) { OnUpdate(peer, update); },
                 [&](const protocol::GatewayOptions& options) { OnOptions(peer, options); },
                 [&](const protocol::ReadMeters& request) { ReportMeters(peer, request); },
             },
             protocol::Decode<protocol::ToGateway>(message));
  NoteWhetherInformed();
}

void Control::OnDisconnect(Peer peer) {
  last_totals_.erase(peer);
  std::erase_if(controllers_, [&](const auto& entry) { return entry.second == peer; });
  ForgetUnnamed();
}

void Control::OnOptions(Peer peer, const protocol::GatewayOptions& options) {
  const bool other_clusters = NamedIn(options.split) != NamedIn(proxy_.dispatcher.split());
  Adopt(options);
  SaveOptions(options);
  ForgetUnnamed();
  if (other_clusters) {
    unsaved_ = true;
    SaveAndConfirm();
  }
  ReportTraffic(peer);
}

void Control::OnUpdate(Peer peer, const protocol::RouteUpdate& update) {
  if (proxy_.dispatcher.IsStale(update)) {
    return LogWarning("ignored stale routes of cluster {}: term {}, sequence {}", update.cluster,
                      update.term, update.sequence);
  }
  controllers_[update.cluster] = peer;
  proxy_.dispatcher.Apply(update, proxy_.loop.Now());
  unsaved_ = true;
  ConfirmSoon(update.cluster);
}

void Control::ForgetUnnamed() {
  proxy_.dispatcher.ForgetUnnamed([&](const ClusterId& id) { return controllers_.contains(id); },
                                  proxy_.loop.Now());
}

Control::Totals Control::TrafficTotals() const {
  Totals totals;
  for (const ClusterId& id : NamedIn(proxy_.dispatcher.split())) {
    totals[id] = proxy_.dispatcher.Find(id)->Traffic();
  }
  return totals;
}

void Control::ReportTraffic(Peer peer) {
  const Totals totals = TrafficTotals();
  Totals before = std::exchange(last_totals_[peer], totals);
  protocol::TrafficReport report{.split = proxy_.dispatcher.split()};
  for (const ClusterId& id : NamedIn(report.split)) {
    protocol::ClusterTraffic& traffic = report.clusters.emplace_back(totals.at(id));
    traffic.replies -= before[id].replies;
    traffic.server_errors -= before[id].server_errors;
  }
  links_.Send(peer, protocol::Encode(report));
}

void Control::ReportMeters(Peer peer, const protocol::ReadMeters& request) {
  protocol::MeterReport report{.draining = proxy_.draining};
  if (request.replicas) report.replicas.emplace();
  proxy_.dispatcher.ReadMeters(report);
  proxy_.meters.Take(report, proxy_.loop.Now());
  links_.Send(peer, protocol::Encode(report));
}

void Control::Tell(const ClusterId& cluster, const protocol::FromGateway& message) {
  const auto controller = controllers_.find(cluster);
  if (controller != controllers_.end()) links_.Send(controller->second, protocol::Encode(message));
}

void Control::ConfirmSoon(const ClusterId& cluster) {
  unconfirmed_.insert(cluster);
  if (confirm_.pending()) return;
  confirm_.After(unsaved_ ? next_save_ - proxy_.loop.Now() : Duration::zero(),
                 [this] { SaveAndConfirm(); });
}

void Control::SaveAndConfirm() {
  if (unsaved_ && !Save()) return;
  for (const ClusterId& id : std::exchange(unconfirmed_, {})) {
    if (!controllers_.contains(id)) continue;
    const Cluster& cluster = *proxy_.dispatcher.Find(id);
    Tell(id, protocol::RoutesConfirmed{.term = cluster.table()->term(),
                                       .sequence = cluster.table()->sequence(),
                                       .draining = cluster.Draining()});
  }
}

bool Control::Save() {
  const Time began = proxy_.loop.Now();
  std::vector<protocol::RouteUpdate> tables;
  for (const ClusterId& id : NamedIn(proxy_.dispatcher.split())) {
    const RouteTable* table = proxy_.dispatcher.Find(id)->table();
    if (table != nullptr) tables.push_back(table->AsUpdate(id));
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
