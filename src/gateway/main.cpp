#include "gateway/main.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/process.h"
#include "gateway/call_gate.h"
#include "gateway/client.h"
#include "gateway/control.h"
#include "gateway/drain.h"
#include "gateway/listener.h"
#include "gateway/proxy.h"
#include "gateway/tcp.h"
#include "net/acceptor.h"
#include "net/http_server.h"
#include "net/sockets.h"
#include "net/standard_output.h"
#include "protocol/gateway.h"
#include "protocol/layout.h"
#include "protocol/pod.h"
#include "protocol/pod_site.h"

namespace muster::gateway {
namespace {

namespace pod = protocol::pod;

constexpr int kRequestListener = 3;
constexpr int kControlApiListener = 4;

// `gate` is null for the public port.
void Listen(Proxy& proxy, Fd socket, CallGate* gate) {
  const auto new_client = [&proxy, gate](Accepted accepted) {
    return std::make_unique<Client>(proxy, std::move(accepted.socket), std::move(accepted.peer),
                                    gate);
  };
  if (proxy.poller.Add(std::make_unique<Listener>(proxy, std::move(socket), new_client,
                                                  gate != nullptr)) == nullptr) {
    ThrowErrno("cannot watch a listening socket");
  }
}

// Where clients come in. This is what both kinds of gateway have in common.
void OpenDoors(Proxy& proxy, Fd requests, Fd calls, CallGate& gate) {
  const net::Address address = net::BoundAddress(requests.get());
  Listen(proxy, std::move(requests), nullptr);
  Listen(proxy, std::move(calls), &gate);
  LogInfo("gateway {} serves {}", ::getpid(), net::ToString(address));
}

void ServeLocally() {
  const auto bootstrap = protocol::Decode<protocol::GatewayBootstrap>(ReadBootstrap());
  const protocol::Layout layout(bootstrap.state_dir);
  LogToFile(layout.Logs() / "gateway.log");

  net::Loop loop;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) { loop.Stop(); });
  CallGate gate(layout.TaskKey());
  Proxy proxy(loop, AccessLog::ToFile(layout.Logs() / "access.log"), DescriptorLimit());

  // Opened before the control socket, so whoever reaches that can count on this.
  Fd handover = net::ListenLocal(layout.GatewayHandoverSocket());
  if (!handover) throw Error("this state folder already has a gateway");
  const net::Acceptor hand_over(loop, std::move(handover), [](const Fd& heir) {
    net::SendFds(heir.get(), std::array{kRequestListener, kControlApiListener});
  });

  Fd calls = net::ListenLocal(layout.HandleSocket());
  if (!calls) throw Error("another process holds the socket for handle calls");
  proxy.grpc.SetHost(net::BoundAddress(kRequestListener).host);
  Control control(proxy, layout, layout.GatewaySocket(),
                  protocol::GatewayOptions{bootstrap.http, bootstrap.split});

  const auto open_doors = [&] { OpenDoors(proxy, Fd(kRequestListener), std::move(calls), gate); };
  net::Timer opening(loop);
  opening.After(bootstrap.routes_patience, open_doors);
  control.WhenInformed([&] {
    if (opening.pending()) opening.After(Duration::zero(), open_doors);
  });
  loop.Run();
}

net::HttpResponse Readiness(const Proxy& proxy, const Control& control) {
  if (proxy.draining) return {.status = 503, .body = "it is draining"};
  if (!control.informed()) return {.status = 503, .body = "it waits for its options and routes"};
  return {.body = "ready"};
}

void ServeInPod() {
  const auto site = protocol::PodSite::FromEnvironment();
  const auto bootstrap = protocol::Decode<protocol::PodGatewayBootstrap>(site.bootstrap);
  const protocol::Layout layout(site.Path(pod::kState));
  fs::create_directories(layout.root());

  net::Loop loop;
  net::StandardOutput output(loop);
  CallGate gate(site.KeyFile(pod::kReplicaKey));
  Proxy proxy(loop, [&](std::string_view lines) { output.Write(lines); }, DescriptorLimit());
  std::optional<Drain> drain;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) {
    if (!drain) drain.emplace(proxy, bootstrap.drain_window, bootstrap.drain_overtime);
  });

  OpenDoors(proxy, net::ListenTcp({site.AnyHost(), pod::kHttpPort}),
            net::ListenTcp({site.AnyHost(), pod::kHandlePort}), gate);
  proxy.grpc.SetHost(site.AnyHost());
  Control control(proxy, layout,
                  net::KeyedPort{{site.ip, pod::kLinkPort}, site.name, site.Key(pod::kControlKey)},
                  std::nullopt);
  const net::HttpServer probes(loop, net::ListenTcp({site.ip, pod::kReadinessPort}),
                               {.handle = [&](const auto&, const net::Respond& respond) {
                                 respond(Readiness(proxy, control));
                               }});
  loop.Run();
}

int StatusOf(void (*serve)()) {
  // A log that reaches a size limit, or a pipe that nobody reads, must not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    serve();
    LogInfo("gateway {} stops", ::getpid());
    return 0;
  } catch (const Error& error) {
    LogError("{}", error.what());
    return 1;
  }
}

}  // namespace

int Main() { return StatusOf(ServeLocally); }

int PodMain() { return StatusOf(ServeInPod); }

}  // namespace muster::gateway
