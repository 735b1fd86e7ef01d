#include "net/link.h"

#include <algorithm>

#include "base/error.h"
#include "net/sockets.h"

namespace muster::net {
namespace {

constexpr Duration kFirstPause{2};
constexpr Duration kLongestPause{250};

Fd ListenOrThrow(std::string_view name) {
  Fd listener = ListenLocal(name);
  if (!listener) throw Error("another process holds the local socket " + std::string(name));
  return listener;
}

}  // namespace

Link::Link(Loop& loop, std::string name, Handlers handlers)
    : loop_(loop),
      name_(std::move(name)),
      handlers_(std::move(handlers)),
      retry_(loop),
      pause_(kFirstPause) {
  retry_.After(Duration::zero(), [this] { Dial(); });
}

void Link::Send(std::string_view message) {
  if (channel_) channel_->Send(message);
}

// Handlers may destroy the link, so each is called last, and as a copy.
void Link::Dial() {
  Fd socket = ConnectLocal(name_);
  if (!socket) return DialLater();
  auto on_close = [this, connected_at = loop_.Now()] {
    if (loop_.Now() - connected_at > kLongestPause) pause_ = kFirstPause;
    channel_.reset();
    DialLater();
    Callback(handlers_.on_disconnect)();
  };
  channel_.emplace(loop_, std::move(socket),
                   Channel::Handlers{.on_message = handlers_.on_message, .on_close = on_close});
  Callback(handlers_.on_connect)();
}

void Link::DialLater() {
  retry_.After(pause_, [this] { Dial(); });
  pause_ = std::min(pause_ * 3 / 2, kLongestPause);
}

LinkServer::LinkServer(Loop& loop, std::string_view name, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      listener_(ListenOrThrow(name)),
      watch_(loop, listener_.get(), [this] { Accept(); }) {}

void LinkServer::Send(Peer peer, std::string_view message) {
  if (const auto found = peers_.find(peer); found != peers_.end()) found->second.Send(message);
}

void LinkServer::Broadcast(std::string_view message) {
  for (auto& [peer, channel] : peers_) channel.Send(message);
}

void LinkServer::Accept() {
  Fd socket = AcceptLocal(listener_.get());
  if (!socket) return;
  const Peer peer = next_peer_++;
  auto on_message = [handler = handlers_.on_message, peer](std::string_view message) {
    handler(peer, message);
  };
  auto on_close = [this, handler = handlers_.on_disconnect, peer] {
    peers_.erase(peer);
    handler(peer);
  };
  peers_.try_emplace(peer, loop_, std::move(socket), Channel::Handlers{on_message, on_close});
  const auto on_connect = handlers_.on_connect;
  on_connect(peer);
}

}  // namespace muster::net
