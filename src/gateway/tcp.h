// The socket calls that the gateway needs beyond reading and writing.
#pragma once

#include <cstddef>
#include <string>

#include "base/fd.h"
#include "net/sockets.h"

namespace muster::gateway {

// The limit on open files, which the program raised as it started.
std::size_t DescriptorLimit();

// Sets the options that accepted connections inherit.
void TuneListener(int listener);

struct Accepted {
  Fd socket;         // If empty, errno says why.
  std::string peer;  // Empty at a local socket.
};
Accepted AcceptTcp(int listener);

// Starts to connect: the first write waits for it, or reports its failure. Empty if it cannot
// start.
Fd DialTcp(const net::Address& address);

// Connects to the local socket of the Python host at `address`, which costs a request less than
// TCP. Empty if it has none on this machine, or none of our user.
Fd DialLocalHost(const net::Address& address);

// How many of the bytes written the peer's kernel has not confirmed. At a local socket none: there
// a write fails unless it arrives.
std::size_t UnacknowledgedBytes(int socket);

bool PeerHasClosed(int socket);

// Makes closing send a reset, so that the peer cannot take it for the end of a message.
void ResetOnClose(int socket);

}  // namespace muster::gateway
