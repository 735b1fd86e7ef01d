// The server's end of TLS on a non-blocking socket.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string_view>

#include "tls/context.h"

struct ssl_st;

namespace muster::tls {

enum class Protocol { kHttp1, kHttp2 };

// The process must ignore SIGPIPE. A session may outlive its context.
class Session {
 public:
  Session(const Context& context, Protocol protocol, int socket);

  // As recv, and shakes hands first. Requires: `buffer` holds a whole record, 16 KiB. Then nothing
  // is left inside, and the socket's readiness tells whether there is more.
  ssize_t Read(std::span<char> buffer);

  // As send. What it did not take must be offered again, with anything after it.
  ssize_t Write(std::string_view bytes);

  // Tells the peer that nothing was cut off, if the socket has room for that.
  void EndOutput();

  // Whether the last Read must be repeated once the socket is writable.
  [[nodiscard]] bool read_awaits_room() const { return read_awaits_room_; }

 private:
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
  bool read_awaits_room_ = false;
};

// Whether a client that sent this byte first speaks TLS.
[[nodiscard]] constexpr bool BeginsHandshake(char first) { return first == '\x16'; }

}  // namespace muster::tls
