// Where drivers connect. Checks their key, decodes what they say, and notices when they are gone.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/process.h"
#include "net/acceptor.h"
#include "net/channel.h"
#include "net/greeting.h"
#include "net/sockets.h"
#include "protocol/layout.h"
#include "tasks/step.h"

namespace muster::controller {

class DriverPort {
 public:
  using Handler = std::function<void(const tasks::Input&)>;

  // Makes the service's key if there is none. Throws Error if it cannot, or cannot listen.
  DriverPort(net::Loop& loop, const protocol::Layout& layout, const ClusterId& cluster,
             Handler on_input);

  // For drivers in other Pods, which greet as a net::Link does. One is gone once it has been
  // without a connection for a while.
  DriverPort(net::Loop& loop, const net::Address& address, const ClusterId& cluster,
             const std::string& key, Handler on_input);

  // Reports the driver as gone once this process is, connected or not, and never from inside.
  void Watch(const protocol::DriverId& driver, const ProcessId& process);

  // Dropped if the driver is not connected. Nothing is heard or sent after Dismissed.
  void Send(const protocol::DriverId& driver, protocol::ToDriver message);

 private:
  using Peer = std::uint64_t;

  struct Connection {
    Connection(net::Loop& loop, Fd fd, net::Channel::Handlers handlers)
        : socket(fd.get()),
          channel(loop, std::move(fd), std::move(handlers)),
          closing(loop),
          contact_check(loop) {}

    int socket;  // The channel's.
    net::Channel channel;
    net::Timer closing;
    net::Timer contact_check;
    std::optional<net::Greeting> greeting;  // Over TCP, until it is done.
    protocol::DriverId driver;              // Once it has shown the key.
    bool dismissed = false;
    std::int64_t output_dropped = 0;
  };

  struct Vigil {
    explicit Vigil(net::Loop& loop) : deadline(loop) {}

    std::optional<net::ReadWatch> exit;
    net::Timer deadline;
  };

  void Admit(Fd socket);
  void Challenge(Peer peer);
  void HearGreeting(Peer peer, std::string_view line);
  void CheckContact(Peer peer);
  void Receive(Peer peer, std::string_view line);
  void Greet(Peer peer, protocol::Hello hello);
  void Dismiss(Peer peer, const std::string& reason);
  void CloseAfter(Peer peer, Duration delay);
  void OnClose(Peer peer);
  void OnExit(const protocol::DriverId& driver);

  net::Loop& loop_;
  Handler on_input_;
  std::string key_;
  std::string tcp_name_;  // Empty for a local socket.
  net::Acceptor acceptor_;
  Peer next_peer_ = 1;
  std::map<Peer, Connection> connections_;
  std::set<Peer> strangers_;  // The latest to be challenged.
  std::map<protocol::DriverId, Peer> peers_;
  std::map<protocol::DriverId, Vigil> vigils_;
};

}  // namespace muster::controller
