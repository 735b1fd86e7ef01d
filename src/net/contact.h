// Tells a silent machine from a slow process. NoticeSilence cannot: it also breaks a connection
// whose peer has read nothing for ten seconds.
#pragma once

namespace muster::net {

// Has the kernel probe an idle TCP connection, and break it after ten seconds of silence. A
// connection with unconfirmed bytes is not probed, so also call ContactOf every second or so.
void KeepInTouch(int socket);

enum class Contact {
  kConnecting,
  kInTouch,
  kSilent,  // Its machine has confirmed nothing for ten seconds, though it was asked to.
  kBroken,  // Refused, reset, or given up by the kernel.
};

[[nodiscard]] Contact ContactOf(int socket);

}  // namespace muster::net
