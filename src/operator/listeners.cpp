#include "operator/listeners.h"

#include <sys/socket.h>

#include <fmt/core.h>

#include "operator/patience.h"
#include "operator/service_state.h"

namespace muster::service {
namespace {

constexpr Duration kHandoverPatience = std::chrono::seconds(10);

Fd ListenOrAdvise(const net::Address& address, std::string_view option) {
  try {
    return net::ListenTcp(address);
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}. Free that address, or choose another with {}", error.what(), option));
  }
}

int PeerPid(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

// Goes by who answers rather than by the record: on a full disk a gateway runs unrecorded.
std::optional<LiveGateway> TakeHandover(const protocol::Layout& layout) {
  const Fd connection = net::ConnectLocal(layout.GatewayHandoverSocket());
  if (!connection) return std::nullopt;
  std::vector<Fd> sockets = net::ReceiveFds(connection.get());
  if (sockets.size() < 2) return std::nullopt;
  const int pid = PeerPid(connection);
  for (Process& process : FindProcesses(ProcessesOf(layout))) {
    if (process.id().pid != pid) continue;
    return LiveGateway{std::move(process), {std::move(sockets[0]), std::move(sockets[1])}};
  }
  return std::nullopt;
}

}  // namespace

Listeners Listen(const net::Address& requests, int control_port) {
  return {.requests = ListenOrAdvise(requests, "--host and --port"),
          .control = ListenOrAdvise({"127.0.0.1", control_port}, "--control-port")};
}

std::optional<LiveGateway> FindGateway(const protocol::Layout& layout,
                                       const std::optional<ProcessId>& recorded) {
  std::optional<LiveGateway> gateway;
  // It may be starting, and not listen yet; or dying, and still hold the ports.
  const auto settled = [&] {
    gateway = TakeHandover(layout);
    return gateway || !recorded || !Process::Adopt(*recorded);
  };
  if (!PollUntil(settled, kHandoverPatience) && recorded) {
    throw Error(fmt::format(
        "the gateway (pid {0}) runs but does not answer. End it with `kill -9 {0}` and run this "
        "again; the replicas will be kept",
        recorded->pid));
  }
  return gateway;
}

}  // namespace muster::service
