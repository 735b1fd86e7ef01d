#include "gateway/tcp.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <cerrno>

#include <fmt/core.h>

#include "base/log.h"
#include "net/contact.h"
#include "net/endpoint.h"

namespace muster::gateway {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
// Keeps the kernel from holding megabytes for a peer that does not read.
constexpr int kMostUnsentBytes = 256 << 10;
// Room for a few passes of a large body. A local socket has no other buffer, at either end.
constexpr int kLocalBufferBytes = 512 << 10;

void SetOption(int socket, int level, int name, int value) {
  ::setsockopt(socket, level, name, &value, sizeof(value));
}

void TuneForStreaming(int socket) {
  SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, kMostUnsentBytes);
}

}  // namespace

std::size_t DescriptorLimit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void TuneListener(int listener) {
  TuneForStreaming(listener);
  // A client that vanishes while it waits for its reply is found out within two minutes.
  SetOption(listener, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(listener, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  SetOption(listener, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  SetOption(listener, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

Accepted AcceptTcp(int listener) {
  boost::asio::ip::tcp::endpoint peer;
  socklen_t size = peer.capacity();
  Fd socket(::accept4(listener, peer.data(), &size, kSocketFlags));
  if (!socket) return {};
  return {.socket = std::move(socket), .peer = peer.address().to_string()};
}

Fd DialTcp(const net::Address& address) {
  try {
    const auto endpoint = net::ToEndpoint(address);
    Fd socket(::socket(endpoint.protocol().family(), SOCK_STREAM | kSocketFlags, 0));
    if (!socket) return {};
    TuneForStreaming(socket.get());
    net::KeepInTouch(socket.get());
    const bool started =
        ::connect(socket.get(), endpoint.data(), endpoint.size()) == 0 || errno == EINPROGRESS;
    return started ? std::move(socket) : Fd();
  } catch (const Error& error) {
    LogError("cannot reach a replica: {}", error.what());
    return {};
  }
}

Fd DialLocalHost(const net::Address& address) {
  Fd socket = net::ConnectLocal(fmt::format("muster/replica/{}:{}", address.host, address.port));
  if (socket) SetOption(socket.get(), SOL_SOCKET, SO_SNDBUF, kLocalBufferBytes);
  return socket;
}

std::size_t UnacknowledgedBytes(int socket) {
  int bytes = 0;
  if (!net::IsLocalSocket(socket)) ::ioctl(socket, SIOCOUTQ, &bytes);
  return bytes;
}

bool PeerHasClosed(int socket) {
  pollfd request{.fd = socket, .events = POLLRDHUP};
  return ::poll(&request, 1, 0) > 0;
}

void ResetOnClose(int socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
}

}  // namespace muster::gateway
