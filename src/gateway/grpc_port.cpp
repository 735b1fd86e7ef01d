#include "gateway/grpc_port.h"

#include <memory>

#include "base/error.h"
#include "base/log.h"
#include "gateway/grpc_client.h"
#include "gateway/listener.h"
#include "gateway/proxy.h"
#include "net/sockets.h"

namespace muster::gateway {

void GrpcPort::SetOptions(const spec::GrpcOptions& options) {
  request_timeout_ = options.request_timeout;
  const int port = options.servicers.empty() ? 0 : options.port;
  if (proxy_.draining || std::exchange(port_, port) == port) return;
  retry_.Cancel();
  if (listener_ != nullptr) proxy_.poller.Close(*std::exchange(listener_, nullptr));
  if (port_ != 0) Open(/*first_try=*/true);
}

void GrpcPort::Open(bool first_try) {
  if (proxy_.draining) return;
  const net::Address address{.host = host_, .port = port_};
  const auto new_client = [&proxy = proxy_](Accepted accepted) {
    return std::make_unique<GrpcClient>(proxy, std::move(accepted.socket),
                                        std::move(accepted.peer));
  };
  try {
    listener_ =
        proxy_.poller.Add(std::make_unique<Listener>(proxy_, net::ListenTcp(address), new_client));
    if (listener_ == nullptr) ThrowErrno("cannot watch the gRPC port");
    LogInfo("serving gRPC on {}", net::ToString(address));
  } catch (const Error& error) {
    if (first_try) LogError("{}. gRPC is served once that is cured.", error.what());
    retry_.After(std::chrono::seconds(1), [this] { Open(/*first_try=*/false); });
  }
}

}  // namespace muster::gateway
