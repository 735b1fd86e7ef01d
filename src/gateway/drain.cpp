#include "gateway/drain.h"

#include <algorithm>

#include "base/log.h"

namespace muster::gateway {

Drain::Drain(Proxy& proxy, Duration window, Duration overtime)
    : proxy_(proxy),
      window_(window),
      deadline_(proxy.loop.Now() + window + overtime),
      timer_(proxy.loop) {
  LogInfo("draining: requests are taken until none has come for {} s", ToSeconds(window));
  proxy_.draining = true;
  timer_.After(window, [this] { StopListeningIfQuiet(); });
}

void Drain::StopListeningIfQuiet() {
  const Time now = proxy_.loop.Now();
  const Time quiet_at = proxy_.dispatcher.last_arrival() + window_;
  if (const Time end = std::min(quiet_at, deadline_); now < end) {
    return timer_.After(end - now, [this] { StopListeningIfQuiet(); });
  }
  if (now < quiet_at) LogWarning("requests still come, and are refused from now on");
  proxy_.poller.StopListening();
  StopIfIdle();
}

void Drain::StopIfIdle() {
  while (proxy_.ShedConnection()) {
  }
  if (proxy_.poller.size() == 0) return proxy_.loop.Stop();
  timer_.After(Duration(50), [this] { StopIfIdle(); });
}

}  // namespace muster::gateway
