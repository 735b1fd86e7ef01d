// Accepts clients for as long as there are descriptors for them. The rest wait in the kernel.
#pragma once

#include <cstdint>

#include "gateway/poller.h"
#include "gateway/proxy.h"
#include "net/loop.h"

namespace muster::gateway {

class Listener final : public Polled {
 public:
  Listener(Proxy& proxy, Fd socket);

 private:
  void OnEvents(std::uint32_t events) override;
  void OnStopListening() override;
  void Pause();

  Proxy& proxy_;
  net::Timer resume_;
  Time last_warning_;
};

}  // namespace muster::gateway
