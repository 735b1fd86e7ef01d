#include "net/sockets.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "net/endpoint.h"

namespace muster::net {
namespace {

constexpr int kSocketType = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr std::size_t kMaxFds = 8;

Fd NewSocket(int family) {
  Fd socket(::socket(family, kSocketType, 0));
  if (!socket) ThrowErrno("cannot make a socket");
  return socket;
}

void SetOption(int socket, int level, int option, int value) {
  ::setsockopt(socket, level, option, &value, sizeof(value));
}

Fd ForMessages(Fd connection) {
  if (!connection) return {};
  SetOption(connection.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  NoticeSilence(connection.get());
  return connection;
}

class LocalAddress {
 public:
  explicit LocalAddress(std::string_view name)
      : size_(offsetof(sockaddr_un, sun_path) + 1 + name.size()) {
    Require(size_ <= sizeof(address_), "a local socket's name fits its address");
    name.copy(&address_.sun_path[1], name.size());
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  socklen_t size_;
};

Fd OnlyIfOurUser(Fd connection) {
  if (!connection) return {};
  ucred peer{};
  socklen_t size = sizeof(peer);
  const bool known = ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known && peer.uid == ::geteuid() ? std::move(connection) : Fd();
}

// One byte of data, with room for descriptors beside it.
struct FdMessage {
  FdMessage() = default;
  FdMessage(const FdMessage&) = delete;

  char byte = 0;
  iovec data{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxFds * sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

std::string ToString(const Address& address) {
  const bool ipv6 = address.host.find(':') != std::string::npos;
  return (ipv6 ? "[" + address.host + "]" : address.host) + ":" + std::to_string(address.port);
}

Fd ListenTcp(const Address& address) {
  const auto endpoint = ToEndpoint(address);
  Fd socket = NewSocket(endpoint.protocol().family());
  SetOption(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (::bind(socket.get(), endpoint.data(), endpoint.size()) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    ThrowErrno("cannot listen on " + ToString(address));
  }
  return socket;
}

Address BoundAddress(int socket) {
  boost::asio::ip::tcp::endpoint endpoint;
  socklen_t size = endpoint.capacity();
  if (::getsockname(socket, endpoint.data(), &size) != 0) ThrowErrno("cannot inspect a socket");
  return {.host = endpoint.address().to_string(), .port = endpoint.port()};
}

Fd ConnectTcp(const Address& address) {
  const auto endpoint = ToEndpoint(address);
  Fd socket(::socket(endpoint.protocol().family(), kSocketType, 0));
  if (!socket) return {};
  if (::connect(socket.get(), endpoint.data(), endpoint.size()) != 0 && errno != EINPROGRESS)
    return {};
  return ForMessages(std::move(socket));
}

Fd AcceptTcp(int listener) {
  return ForMessages(Fd(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
}

void NoticeSilence(int socket) {
  SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, 4);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, 2);
  SetOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 10'000);
}

Fd ListenLocal(std::string_view name) {
  const LocalAddress address(name);
  Fd socket = NewSocket(AF_UNIX);
  if (::bind(socket.get(), address.get(), address.size()) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    if (errno == EADDRINUSE) return {};
    ThrowErrno("cannot listen on the local socket " + std::string(name));
  }
  return socket;
}

Fd ConnectLocal(std::string_view name) {
  const LocalAddress address(name);
  Fd socket(::socket(AF_UNIX, kSocketType, 0));
  if (!socket || ::connect(socket.get(), address.get(), address.size()) != 0) return {};
  return OnlyIfOurUser(std::move(socket));
}

Fd AcceptLocal(int listener) {
  return OnlyIfOurUser(Fd(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
}

bool IsLocalSocket(int socket) {
  int family = 0;
  socklen_t size = sizeof(family);
  return ::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &size) == 0 && family == AF_UNIX;
}

std::pair<Fd, Fd> SocketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, kSocketType, 0, ends.data()) != 0) ThrowErrno("cannot make a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

bool SendFds(int connection, std::span<const int> fds) {
  Require(fds.size() <= kMaxFds, "the descriptors fit one message");
  FdMessage message;
  message.header.msg_controllen = CMSG_SPACE(fds.size_bytes());
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(fds.size_bytes());
  std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  return ::sendmsg(connection, &message.header, MSG_NOSIGNAL) == 1;
}

std::vector<Fd> ReceiveFds(int connection) {
  pollfd readable{.fd = connection, .events = POLLIN};
  TEMP_FAILURE_RETRY(::poll(&readable, 1, 5000));
  FdMessage message;
  if (::recvmsg(connection, &message.header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) != 1) return {};
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return {};
  std::vector<int> fds((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(fds.data(), CMSG_DATA(rights), fds.size() * sizeof(int));
  return {fds.begin(), fds.end()};
}

}  // namespace muster::net
