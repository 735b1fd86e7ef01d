// How a gateway stops when others are there to take over.
#pragma once

#include "gateway/proxy.h"
#include "net/loop.h"

namespace muster::gateway {

// For `window`, health checks fail and requests are served as ever, but each reply ends its
// connection, so that clients move on by themselves. Then it refuses new connections, closes those
// that have been idle for a second, and stops the loop once none is left.
class Drain {
 public:
  Drain(Proxy& proxy, Duration window);

 private:
  void StopIfIdle();

  Proxy& proxy_;
  net::Timer timer_;
};

}  // namespace muster::gateway
