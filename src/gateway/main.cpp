#include "gateway/main.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/log.h"
#include "base/process.h"
#include "gateway/control.h"
#include "gateway/listener.h"
#include "gateway/proxy.h"
#include "gateway/tcp.h"
#include "net/sockets.h"
#include "protocol/gateway.h"
#include "protocol/layout.h"

namespace muster::gateway {
namespace {

constexpr int kRequestListener = 3;
constexpr int kControlApiListener = 4;

void Serve(const protocol::GatewayBootstrap& bootstrap) {
  const protocol::Layout layout(bootstrap.state_dir);
  LogToFile(layout.Logs() / "gateway.log");
  // A log that reaches a size limit, or a pipe that nobody reads, must not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  net::Loop loop;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) { loop.Stop(); });
  Proxy proxy(loop, layout.Logs() / "access.log", DescriptorLimit());
  proxy.SetOptions(bootstrap.http);
  proxy.dispatcher.SetSplit(bootstrap.split, loop.Now());

  // Opened before the control socket, so whoever reaches that can count on this.
  const Fd handover = net::ListenLocal(layout.GatewayHandoverSocket());
  if (!handover) throw Error("this state folder already has a gateway");
  const net::ReadWatch hand_over(loop, handover.get(), [&] {
    if (const Fd heir = net::AcceptLocal(handover.get())) {
      net::SendFds(heir.get(), std::array{kRequestListener, kControlApiListener});
    }
  });
  Control control(proxy, layout);

  if (proxy.poller.Add(std::make_unique<Listener>(proxy, Fd(kRequestListener))) == nullptr) {
    ThrowErrno("cannot watch the listening socket");
  }
  LogInfo("gateway {} serves {}", ::getpid(), net::ToString(net::BoundAddress(kRequestListener)));
  loop.Run();
  LogInfo("gateway {} stops", ::getpid());
}

}  // namespace

int Main() {
  try {
    Serve(protocol::Decode<protocol::GatewayBootstrap>(ReadBootstrap()));
    return 0;
  } catch (const Error& error) {
    LogError("{}", error.what());
    return 1;
  }
}

}  // namespace muster::gateway
