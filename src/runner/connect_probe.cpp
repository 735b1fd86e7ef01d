#include "runner/connect_probe.h"

#include <arpa/inet.h>
#include <sys/epoll.h>

#include <system_error>

namespace muster::runner {

ConnectProbe::ConnectProbe(net::Loop& loop, const net::Address& address,
                           std::function<void(std::string)> on_done)
    : on_done_(std::move(on_done)),
      socket_(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
      poller_(::epoll_create1(EPOLL_CLOEXEC)),
      failure_(loop) {
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(address.port)};
  ::inet_pton(AF_INET, address.host.c_str(), &peer.sin_addr);
  const bool begun =
      ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0 ||
      errno == EINPROGRESS;

  // The loop watches only for reading, and the poller is readable once the socket is writable.
  epoll_event writable{.events = EPOLLOUT};
  if (!begun || ::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, socket_.get(), &writable) != 0) {
    failure_.After(Duration::zero(), [this, error = errno] { Finish(error); });
    return;
  }
  watch_.emplace(loop, poller_.get(), [this] {
    int error = 0;
    socklen_t size = sizeof error;
    ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    Finish(error);
  });
}

void ConnectProbe::Finish(int error) {
  watch_.reset();
  poller_.Reset();
  socket_.Reset();
  std::exchange(on_done_, nullptr)(error == 0 ? "" : std::generic_category().message(error));
}

}  // namespace muster::runner
