// One connection of a gateway to a guard, and the guard's own to the command.
#pragma once

#include <memory>

#include "base/fd.h"
#include "net/loop.h"
#include "net/sockets.h"

namespace muster::runner {

// Destroying it closes both.
class Relay {
 public:
  // Neither is called from inside a call of this class.
  struct Handlers {
    net::Callback on_request;  // The first bytes have come. Answer with Admit or Refuse.
    net::Callback on_end;      // Nothing more will pass.
  };

  Relay(net::Loop& loop, Fd gateway, Handlers handlers);
  Relay(const Relay&) = delete;
  ~Relay();

  // Passes bytes both ways until the gateway closes. Refuses if the command takes no connection.
  void Admit(const net::Address& command);
  void Refuse();

  // Makes closing send a reset.
  void Reset() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::runner
