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
#include <variant>

#include "net/acceptor.h"
#include "net/channel.h"
#include "net/greeting.h"
#include "net/sockets.h"

namespace muster::net {

// A TCP port. A connection counts only once both ends have shown that they know the name and key.
struct KeyedPort {
  Address address;
  std::string name;
  std::string key;
};

// The name of a local socket, or a port.
using LinkAddress = std::variant<std::string, KeyedPort>;

// One connection of a link, from its greeting on.
class LinkConnection {
 public:
  struct Handlers {
    Callback on_open;  // Never from inside the constructor. A local socket is open from the start.
    std::function<void(std::string_view)> on_message;
    Callback on_close;
  };

  LinkConnection(Loop& loop, Fd socket, const LinkAddress& address, Greeting::Side side,
                 Handlers handlers);

  [[nodiscard]] bool open() const { return !greeting_; }

  // Does nothing until it is open.
  void Send(std::string_view message);

 private:
  void Greet(std::string_view line, const Callback& on_open);

  std::optional<Greeting> greeting_;
  Channel channel_;
  Timer patience_;
};

// Stays connected, dialling again after pauses that grow from 2 ms to 250 ms.
class Link {
 public:
  struct Handlers {
    Callback on_connect = [] {};
    std::function<void(std::string_view)> on_message;
    Callback on_disconnect = [] {};
  };

  // Calls no handler before it returns.
  Link(Loop& loop, LinkAddress address, Handlers handlers);

  [[nodiscard]] bool connected() const { return connection_ && connection_->open(); }
  void Send(std::string_view message);

 private:
  void Dial();
  void DialLater();

  Loop& loop_;
  LinkAddress address_;
  Handlers handlers_;
  Timer retry_;
  Duration pause_;
  std::optional<LinkConnection> connection_;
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

  // Throws Error if another process holds `address`.
  LinkServer(Loop& loop, LinkAddress address, Handlers handlers);

  // Does nothing if that peer has left.
  void Send(Peer peer, std::string_view message);
  void Broadcast(std::string_view message);

 private:
  void Admit(Fd socket);
  void LimitStrangers();

  Loop& loop_;
  LinkAddress address_;
  Handlers handlers_;
  Acceptor acceptor_;
  Peer next_peer_ = 1;
  std::map<Peer, LinkConnection> peers_;
};

}  // namespace muster::net
