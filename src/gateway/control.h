// The gateway's side of its links to the operator and the controllers.
#pragma once

#include <filesystem>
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
class Control {
 public:
  // Restores the saved routes. Throws Error if the service has another gateway.
  Control(Proxy& proxy, const protocol::Layout& layout);

 private:
  void Restore();
  void OnMessage(net::LinkServer::Peer peer, std::string_view message);
  void OnUpdate(net::LinkServer::Peer peer, const protocol::RouteUpdate& update);
  void ConfirmSoon(const ClusterId& cluster);
  void SaveAndConfirm();
  // Returns whether the file now holds the present routes, or at least no older ones.
  bool Save();

  Proxy& proxy_;
  std::filesystem::path path_;
  std::string boot_;
  std::map<ClusterId, net::LinkServer::Peer> controllers_;
  std::set<ClusterId> unconfirmed_;
  bool unsaved_ = false;
  bool saving_fails_ = false;
  Time next_save_;
  net::Timer confirm_;
  net::Timer retry_;
  net::LinkServer links_;
};

}  // namespace muster::gateway
