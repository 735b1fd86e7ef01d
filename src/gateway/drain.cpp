#include "gateway/drain.h"

#include "base/log.h"

namespace muster::gateway {

Drain::Drain(Proxy& proxy, Duration window) : proxy_(proxy), timer_(proxy.loop) {
  LogInfo("draining: requests are taken for {} s more", ToSeconds(window));
  proxy_.draining = true;
  timer_.After(window, [this] {
    proxy_.poller.StopListening();
    StopIfIdle();
  });
}

void Drain::StopIfIdle() {
  while (proxy_.ShedConnection()) {
  }
  if (proxy_.poller.size() == 0) return proxy_.loop.Stop();
  timer_.After(Duration(50), [this] { StopIfIdle(); });
}

}  // namespace muster::gateway
