// Channels between Muster's own processes. The supervisor dials; the supervised listens.
//
// Messages sent while a connection is down are dropped, so our protocols send whole states and
// repeat them on every new connection.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/channel.h"

namespace muster::net {

// Stays connected to a local socket, dialling again after pauses that grow from 2 ms to 250 ms.
class Link {
 public:
  struct Handlers {
    Callback on_connect = [] {};
    std::function<void(std::string_view)> on_message;
    Callback on_disconnect = [] {};
  };

  // Calls no handler before it returns.
  Link(Loop& loop, std::string name, Handlers handlers);

  [[nodiscard]] bool connected() const { return channel_.has_value(); }
  void Send(std::string_view message);

 private:
  void Dial();
  void DialLater();

  Loop& loop_;
  std::string name_;
  Handlers handlers_;
  Timer retry_;
  Duration pause_;
  std::optional<Channel> channel_;
};

// The listening end of any number of Links.
class LinkServer {
 public:
  using Peer = std::uint64_t;

  struct Handlers {
    std::function<void(Peer)> on_connect = [](Peer) {};
    std::function<void(Peer, std::string_view)> on_message;
    std::function<void(Peer)> on_disconnect = [](Peer) {};
  };

  // Throws Error if another process holds `name`.
  LinkServer(Loop& loop, std::string_view name, Handlers handlers);

  // Does nothing if that peer has left.
  void Send(Peer peer, std::string_view message);
  void Broadcast(std::string_view message);

 private:
  void Accept();

  Loop& loop_;
  Handlers handlers_;
  Fd listener_;
  ReadWatch watch_;
  Peer next_peer_ = 1;
  std::map<Peer, Channel> peers_;
};

}  // namespace muster::net
