// Messages over a connected socket, one a line.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "base/fd.h"
#include "net/loop.h"

namespace muster::net {

// The most that a message, or all unsent messages together, may hold. Beyond it a channel closes.
inline constexpr std::size_t kMaxChannelBytes = std::size_t{256} << 20;

class Channel {
 public:
  struct Handlers {
    // If it throws Error, as decoding does, that is logged and the channel closes.
    std::function<void(std::string_view)> on_message;
    // Called once, after the last message, and never from inside Send or the destructor.
    Callback on_close;
  };

  Channel(Loop& loop, Fd socket, Handlers handlers);
  ~Channel();

  // Writes at once what the socket takes, and queues the rest. Does nothing once closed.
  // Requires: `message` has no newline.
  void Send(std::string_view message);

  // From now on, a longer message from the peer closes the channel.
  void LimitMessages(std::size_t bytes);

  // The bytes that the socket has not taken yet.
  [[nodiscard]] std::size_t unsent() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::net
