// The gateway's side of its links to the operator and the controllers.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "gateway/proxy.h"
#include "net/link.h"
#include "protocol/gateway.h"
#include "protocol/layout.h"

namespace muster::gateway {

// Updates take force at once, but are confirmed only when no restart could bring back the table
// before them: a controller that has a confirmation may give an old address to another model.
//
// A cluster that the split does not name gets no requests and is not saved. Its table is held for
// just as long as its controller is connected, since the options that name it may be on their way.
class Control {
 public:
  // Restores the saved routes of the clusters in the split. With no `options`, it starts from those
  // that it last had, and saves them too. Throws Error if another process holds `address`.
  Control(Proxy& proxy, const protocol::Layout& layout, net::LinkAddress address,
          const std::optional<protocol::GatewayOptions>& options);

  // Whether it has ever had options, and with them the routes of each cluster that takes traffic.
  [[nodiscard]] bool informed() const { return informed_; }

  // Calls back once that is so, which may be at once.
  void WhenInformed(std::function<void()> callback);

 private:
  using Peer = net::LinkServer::Peer;
  using Totals = std::map<ClusterId, protocol::ClusterTraffic>;

  void RestoreOptions();
  void RestoreRoutes();
  void Adopt(const protocol::GatewayOptions& options);
  void SaveOptions(const protocol::GatewayOptions& options);
  void NoteWhetherInformed();
  void OnMessage(Peer peer, std::string_view message);
  void OnDisconnect(Peer peer);
  void OnOptions(Peer peer, const protocol::GatewayOptions& options);
  void OnUpdate(Peer peer, const protocol::RouteUpdate& update);
  void ForgetUnnamed();
  [[nodiscard]] Totals TrafficTotals() const;
  void ReportTraffic(Peer peer);
  void ReportMeters(Peer peer, const protocol::ReadMeters& request);
  void Tell(const ClusterId& cluster, const protocol::FromGateway& message);
  void ConfirmSoon(const ClusterId& cluster);
  void SaveAndConfirm();
  // Returns whether the file now holds the present routes, or at least no older ones.
  bool Save();

  Proxy& proxy_;
  std::filesystem::path path_;
  std::filesystem::path options_path_;  // Empty if they are not saved.
  std::string saved_options_;
  bool has_options_ = false;
  bool informed_ = false;
  std::function<void()> on_informed_;
  std::string boot_;
  std::map<ClusterId, Peer> controllers_;  // Those that are connected.
  std::map<Peer, Totals> last_totals_;     // At its last report, or when it connected.
  std::set<ClusterId> unconfirmed_;
  bool unsaved_ = false;
  bool saving_fails_ = false;
  Time next_save_;
  net::Timer confirm_;
  net::Timer retry_;
  net::LinkServer links_;
};

}  // namespace muster::gateway
