// Finds out whether a TCP port accepts connections, and sends nothing.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "net/loop.h"
#include "net/sockets.h"

namespace muster::runner {

class ConnectProbe {
 public:
  // Calls back once, and not before it returns, with why it failed or with nothing.
  ConnectProbe(net::Loop& loop, const net::Address& address,
               std::function<void(std::string)> on_done);

 private:
  void Finish(int error);

  std::function<void(std::string)> on_done_;
  Fd socket_;
  Fd poller_;
  net::Timer failure_;
  std::optional<net::ReadWatch> watch_;
};

}  // namespace muster::runner
