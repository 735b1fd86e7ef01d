// How a gateway stops when others are there to take over.
#pragma once

#include "gateway/proxy.h"
#include "net/loop.h"

namespace muster::gateway {

// At first, health checks fail and requests are served as ever, but each reply ends its connection,
// so that clients move on by themselves. A request shows that some balancer has not noticed yet, so
// this lasts until none has come for `window`, and at most for `window` and `overtime`. Then it
// refuses new connections, closes those that have been idle for a second, and stops the loop once
// none is left.
class Drain {
 public:
  Drain(Proxy& proxy, Duration window, Duration overtime);

 private:
  void StopListeningIfQuiet();
  void StopIfIdle();

  Proxy& proxy_;
  Duration window_;
  Time deadline_;
  net::Timer timer_;
};

}  // namespace muster::gateway
