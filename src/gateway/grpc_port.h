// The port for gRPC, which is open for as long as the options name servicers.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "gateway/poller.h"
#include "net/loop.h"
#include "spec/model.h"

namespace muster::gateway {

class Proxy;

class GrpcPort {
 public:
  GrpcPort(Proxy& proxy, net::Loop& loop) : proxy_(proxy), retry_(loop) {}

  // Before the first options.
  void SetHost(std::string host) { host_ = std::move(host); }

  // Connections that are open stay so. If another process has the port, it is tried every second.
  void SetOptions(const spec::GrpcOptions& options);

  [[nodiscard]] std::optional<Duration> request_timeout() const { return request_timeout_; }

 private:
  void Open(bool first_try);

  Proxy& proxy_;
  std::string host_;
  int port_ = 0;  // While it should be open.
  std::optional<Duration> request_timeout_;
  Polled* listener_ = nullptr;  // A drain takes it away.
  net::Timer retry_;
};

}  // namespace muster::gateway
