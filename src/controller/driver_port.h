// Where drivers connect. Checks their key, decodes what they say, and notices when they are gone.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/process.h"
#include "net/channel.h"
#include "protocol/layout.h"
#include "tasks/step.h"

namespace muster::controller {

class DriverPort {
 public:
  using Handler = std::function<void(const tasks::Input&)>;

  // Makes the service's key if there is none. Throws Error if it cannot, or cannot listen.
  DriverPort(net::Loop& loop, const protocol::Layout& layout, const ClusterId& cluster,
             Handler on_input);

  // Reports the driver as gone once this process is, connected or not, and never from inside.
  void Watch(const protocol::DriverId& driver, const ProcessId& process);

  // Dropped if the driver is not connected. Nothing is heard or sent after Dismissed.
  void Send(const protocol::DriverId& driver, protocol::ToDriver message);

 private:
  using Peer = std::uint64_t;

  struct Connection {
    Connection(net::Loop& loop, Fd fd, net::Channel::Handlers handlers)
        : socket(fd.get()), channel(loop, std::move(fd), std::move(handlers)), closing(loop) {}

    int socket;  // The channel's.
    net::Channel channel;
    net::Timer closing;
    protocol::DriverId driver;  // Once it has shown the key.
    bool dismissed = false;
    std::int64_t output_dropped = 0;
  };

  struct Vigil {
    explicit Vigil(net::Loop& loop) : at_once(loop) {}

    std::optional<net::ReadWatch> exit;
    net::Timer at_once;
  };

  void Accept();
  void Receive(Peer peer, std::string_view line);
  void Greet(Peer peer, protocol::Hello hello);
  void Dismiss(Peer peer, const std::string& reason);
  void CloseAfter(Peer peer, Duration delay);
  void OnClose(Peer peer);
  void OnExit(const protocol::DriverId& driver);

  net::Loop& loop_;
  Handler on_input_;
  std::string key_;
  Fd listener_;
  net::ReadWatch accepting_;
  Peer next_peer_ = 1;
  std::map<Peer, Connection> connections_;
  std::map<protocol::DriverId, Peer> peers_;
  std::map<protocol::DriverId, Vigil> vigils_;
};

}  // namespace muster::controller
