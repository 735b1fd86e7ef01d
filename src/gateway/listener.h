// Accepts clients for as long as there are descriptors for them. The rest wait in the kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "gateway/poller.h"
#include "gateway/proxy.h"
#include "gateway/tcp.h"
#include "net/loop.h"

namespace muster::gateway {

class Listener final : public Polled {
 public:
  using NewClient = std::function<std::unique_ptr<Polled>(Accepted)>;

  Listener(Proxy& proxy, Fd socket, NewClient new_client, bool for_calls = false);

 private:
  void OnEvents(std::uint32_t events) override;
  void OnStopListening() override;
  void Pause();

  Proxy& proxy_;
  NewClient new_client_;
  bool for_calls_;
  bool is_local_;  // It then takes only processes of our own user.
  net::Timer resume_;
  Time last_warning_;
};

}  // namespace muster::gateway
