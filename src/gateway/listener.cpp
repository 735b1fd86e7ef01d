#include "gateway/listener.h"

#include <sys/epoll.h>

#include <cerrno>

#include "base/log.h"

namespace muster::gateway {
namespace {

constexpr int kAcceptsInATurn = 64;
constexpr Duration kPause{10};
constexpr Duration kBetweenWarnings = std::chrono::minutes(1);

bool IsExhaustion(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

}  // namespace

Listener::Listener(Proxy& proxy, Fd socket, NewClient new_client, bool for_calls)
    : Polled(std::move(socket)),
      proxy_(proxy),
      new_client_(std::move(new_client)),
      for_calls_(for_calls),
      is_local_(net::IsLocalSocket(fd())),
      resume_(proxy.loop) {
  TuneListener(fd());
}

// Room is made for one client a turn, since only the first is known to be waiting.
void Listener::OnEvents(std::uint32_t /*events*/) {
  if (!proxy_.HasRoomForClient(for_calls_) && !proxy_.ShedConnection()) return Pause();
  for (int count = 0; count < kAcceptsInATurn && proxy_.HasRoomForClient(for_calls_); ++count) {
    errno = 0;  // Turning away another user sets none.
    Accepted accepted = is_local_ ? Accepted{.socket = net::AcceptLocal(fd())} : AcceptTcp(fd());
    if (!accepted.socket) {
      if (count == 0 && IsExhaustion(errno) && !proxy_.ShedConnection()) Pause();
      return;
    }
    proxy_.poller.Add(new_client_(std::move(accepted)));
  }
}

// Closing would reset the connections that the kernel has taken already.
void Listener::OnStopListening() {
  OnEvents(EPOLLIN);
  proxy_.poller.Close(*this);
}

void Listener::Pause() {
  if (const Time now = proxy_.loop.Now(); now - last_warning_ > kBetweenWarnings) {
    last_warning_ = now;
    LogWarning("new clients must wait: {} sockets are open. Raise the hard limit on open files.",
               proxy_.poller.size());
  }
  proxy_.poller.SetInterest(*this, 0);
  resume_.After(kPause, [this] { proxy_.poller.SetInterest(*this, EPOLLIN); });
}

}  // namespace muster::gateway
