#include "runner/connect_probe.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace muster::runner {

ConnectProbe::ConnectProbe(net::Loop& loop, const net::Address& address,
                           std::function<void(std::string)> on_done)
    : on_done_(std::move(on_done)), poller_(::epoll_create1(EPOLL_CLOEXEC)), failure_(loop) {
  socket_ = net::ConnectTcp(address);

  // The loop watches only for reading, and the poller is readable once the socket is writable.
  epoll_event writable{.events = EPOLLOUT};
  if (!socket_ || ::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, socket_.get(), &writable) != 0) {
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
