#include "net/contact.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstdint>

namespace muster::net {

void KeepInTouch(int socket) {
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 4);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 2);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, 0);
}

Contact ContactOf(int socket) {
  constexpr std::uint32_t kSilenceMs = 10'000;
  tcp_info info{};
  socklen_t size = sizeof info;
  if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return Contact::kInTouch;
  if (info.tcpi_state == TCP_SYN_SENT) return Contact::kConnecting;
  if (info.tcpi_state == TCP_CLOSE) return Contact::kBroken;
  // A full window is probed ever more rarely, so one unanswered probe may be just on its way.
  const bool asked = info.tcpi_retransmits > 0 || info.tcpi_probes > 1;
  return asked && info.tcpi_last_ack_recv >= kSilenceMs ? Contact::kSilent : Contact::kInTouch;
}

}  // namespace muster::net
