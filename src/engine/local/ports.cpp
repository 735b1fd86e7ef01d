#include "engine/local/ports.h"

#include <netinet/in.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "base/error.h"
#include "net/sockets.h"

namespace muster::engine {
namespace {

constexpr int kUsualFirst = 20'000;
constexpr int kCount = 10'000;
constexpr int kFirstUnprivileged = 1024;

int FirstPort() {
  int first_ephemeral = 0;
  std::ifstream("/proc/sys/net/ipv4/ip_local_port_range") >> first_ephemeral;
  const int below = first_ephemeral - kCount;
  return below >= kFirstUnprivileged ? std::min(below, kUsualFirst) : kUsualFirst;
}

// On every address and without SO_REUSEADDR, since the user's server may bind that way.
bool Bindable(int port) {
  const Fd probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe) ThrowErrno("cannot look for a free port");
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  return ::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Fd ClaimPort(int port) {
  Fd claim = net::ListenLocal("muster/port/" + std::to_string(port));
  return claim && Bindable(port) ? std::move(claim) : Fd();
}

PortPicker::PortPicker()
    : first_(FirstPort()), offset_(static_cast<int>(std::random_device()() % kCount)) {}

std::optional<ClaimedPort> PortPicker::Pick(const std::set<int>& booked) {
  for (int tries = 0; tries < kCount; ++tries) {
    offset_ = (offset_ + 1) % kCount;
    const int port = first_ + offset_;
    if (booked.contains(port)) continue;
    if (Fd claim = ClaimPort(port)) return ClaimedPort{port, std::move(claim)};
  }
  return std::nullopt;
}

}  // namespace muster::engine
