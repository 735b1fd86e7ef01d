#include "net/channel.h"

#include <sys/socket.h>

#include <array>
#include <string>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>

#include "base/error.h"
#include "base/log.h"

namespace muster::net {

namespace asio = boost::asio;
using boost::system::error_code;

struct Channel::State : std::enable_shared_from_this<State> {
  State(Loop& loop, Fd fd, Handlers given)
      : socket(loop.context(), asio::local::stream_protocol(), fd.Release()),
        handlers(std::move(given)) {}

  void Read() {
    socket.async_read_some(asio::buffer(block),
                           [self = shared_from_this()](error_code error, std::size_t size) {
                             if (!error && self->Receive({self->block.data(), size})) {
                               self->Read();
                             } else if (self->socket.is_open()) {
                               self->Close();
                               self->handlers.on_close();
                             }
                           });
  }

  // Returns whether the channel goes on.
  bool Receive(std::string_view bytes) {
    for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      const std::string message = std::exchange(partial, {}).append(bytes.substr(0, end));
      bytes.remove_prefix(end + 1);
      if (!socket.is_open()) return false;
      try {
        handlers.on_message(message);
      } catch (const Error& error) {
        LogError("closing a connection: {}", error.what());
        return false;
      }
    }
    partial += bytes;
    return socket.is_open() && partial.size() <= message_limit;
  }

  void Write() {
    if (!writing.empty() || queued.empty()) return;
    writing = std::exchange(queued, {});
    // On failure `writing` stays set, which ends all writing. The reader still delivers what the
    // peer sent, and then reports the close.
    asio::async_write(socket, asio::buffer(writing),
                      [self = shared_from_this()](error_code error, std::size_t) {
                        if (error) return;
                        self->writing = std::string();
                        self->Write();
                      });
  }

  void Close() {
    error_code ignored;
    std::ignore = socket.close(ignored);
  }

  asio::local::stream_protocol::socket socket;
  Handlers handlers;
  std::array<char, 8192> block;
  std::size_t message_limit = kMaxChannelBytes;
  std::string partial;
  std::string writing;
  std::string queued;
};

Channel::Channel(Loop& loop, Fd socket, Handlers handlers)
    : state_(std::make_shared<State>(loop, std::move(socket), std::move(handlers))) {
  state_->Read();
}

Channel::~Channel() { state_->Close(); }

void Channel::Send(std::string_view message) {
  State& state = *state_;
  if (!state.socket.is_open()) return;
  if (state.queued.size() + message.size() > kMaxChannelBytes) {
    ::shutdown(state.socket.native_handle(), SHUT_RDWR);
    return;
  }
  state.queued.append(message).push_back('\n');
  if (state.writing.empty()) {
    const ssize_t sent = ::send(state.socket.native_handle(), state.queued.data(),
                                state.queued.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent > 0) state.queued.erase(0, sent);
  }
  state.Write();
}

void Channel::LimitMessages(std::size_t bytes) { state_->message_limit = bytes; }

std::size_t Channel::unsent() const { return state_->writing.size() + state_->queued.size(); }

}  // namespace muster::net
