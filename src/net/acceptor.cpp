#include "net/acceptor.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include "net/sockets.h"

namespace muster::net {
namespace {

constexpr Duration kPauseAfterFailedAccept{20};

}  // namespace

struct Acceptor::State : std::enable_shared_from_this<State> {
  State(Loop& event_loop, Fd socket, std::function<void(Fd)> handler)
      : loop(event_loop),
        local(IsLocalSocket(socket.get())),
        listener(loop.context(), socket.Release()),
        pause(loop),
        on_connection(std::move(handler)) {}

  void Accept() {
    if (!listener.is_open()) return;
    errno = 0;
    Fd socket = local ? AcceptLocal(listener.native_handle()) : AcceptTcp(listener.native_handle());
    const int error = socket ? 0 : errno;
    auto again = [self = shared_from_this()](boost::system::error_code = {}) { self->Accept(); };
    if (error == 0) {
      loop.Post(again);
    } else if (error == EAGAIN) {
      listener.async_wait(boost::asio::posix::descriptor_base::wait_read, again);
    } else {
      pause.After(kPauseAfterFailedAccept, again);
    }
    if (socket) on_connection(std::move(socket));
  }

  Loop& loop;
  bool local;
  boost::asio::posix::stream_descriptor listener;
  Timer pause;
  std::function<void(Fd)> on_connection;
};

Acceptor::Acceptor(Loop& loop, Fd listener, std::function<void(Fd)> on_connection)
    : state_(std::make_shared<State>(loop, std::move(listener), std::move(on_connection))) {
  loop.Post([state = state_] { state->Accept(); });
}

Acceptor::~Acceptor() {
  // Released first: if another process shares the socket, closing would leave it in epoll.
  ::close(state_->listener.release());
  state_->pause.Cancel();
}

}  // namespace muster::net
