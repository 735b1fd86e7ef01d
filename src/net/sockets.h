// Making sockets. All are non-blocking and close on exec.
//
// A *local* socket has a name in Linux's abstract namespace: it leaves no file behind, and both
// ends accept only a peer of their own user, who could read the token anyway.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fd.h"
#include "base/fields.h"

namespace muster::net {

struct Address {
  std::string host;  // A numeric IPv4 or IPv6 address, or "localhost".
  int port = 0;

  bool operator==(const Address&) const = default;
};
MUSTER_FIELDS(Address, host, port)

// "127.0.0.1:8000" or "[::1]:8000".
std::string ToString(const Address& address);

// Throws Error, naming the address, if it is taken or not this machine's.
Fd ListenTcp(const Address& address);

// Where a socket is bound, which tells the port that ListenTcp chose for port 0.
Address BoundAddress(int socket);

// Begins to connect, and is empty if that failed at once. The socket takes writes meanwhile.
Fd ConnectTcp(const Address& address);

// Empty if no connection waits.
Fd AcceptTcp(int listener);

// Makes a connection break about ten seconds after its peer's machine has gone silent. Those of
// ConnectTcp and AcceptTcp do.
void NoticeSilence(int socket);

// Empty if another process holds the name. Names have at most 100 bytes.
Fd ListenLocal(std::string_view name);

// Empty if no process of our user listens there.
Fd ConnectLocal(std::string_view name);

// Empty if no connection waits, or if it was another user's.
Fd AcceptLocal(int listener);

[[nodiscard]] bool IsLocalSocket(int socket);

std::pair<Fd, Fd> SocketPair();

// Hands open sockets to the peer of a local connection. Returns whether that worked.
bool SendFds(int connection, std::span<const int> fds);

// Blocks for up to five seconds. Empty if none came.
std::vector<Fd> ReceiveFds(int connection);

}  // namespace muster::net
