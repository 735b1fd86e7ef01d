#include "net/link.h"

#include <algorithm>

#include "base/error.h"

namespace muster::net {
namespace {

constexpr Duration kFirstPause{2};
constexpr Duration kLongestPause{250};

// What a peer may cost before it has shown the key.
constexpr Duration kTimeToGreet = std::chrono::seconds(5);
constexpr std::size_t kMaxGreetingBytes = 256;
constexpr std::ptrdiff_t kMaxStrangers = 64;

Fd ListenOrThrow(const LinkAddress& address) {
  if (const auto* port = std::get_if<KeyedPort>(&address)) return ListenTcp(port->address);
  const auto& name = std::get<std::string>(address);
  Fd listener = ListenLocal(name);
  if (!listener) throw Error("another process holds the local socket " + name);
  return listener;
}

Fd ConnectTo(const LinkAddress& address) {
  const auto* port = std::get_if<KeyedPort>(&address);
  return port != nullptr ? ConnectTcp(port->address) : ConnectLocal(std::get<std::string>(address));
}

}  // namespace

// Handlers may destroy their caller, so each is called last, and as a copy.

LinkConnection::LinkConnection(Loop& loop, Fd socket, const LinkAddress& address,
                               Greeting::Side side, Handlers handlers)
    : channel_(loop, std::move(socket),
               {.on_message =
                    [this, handlers](std::string_view line) {
                      open() ? handlers.on_message(line) : Greet(line, handlers.on_open);
                    },
                .on_close = handlers.on_close}),
      patience_(loop) {
  const auto* port = std::get_if<KeyedPort>(&address);
  if (port == nullptr) return;
  greeting_.emplace(side, port->name, port->key);
  channel_.LimitMessages(kMaxGreetingBytes);
  channel_.Send(greeting_->Opening());
  patience_.After(kTimeToGreet, std::move(handlers.on_close));
}

void LinkConnection::Send(std::string_view message) {
  if (open()) channel_.Send(message);
}

void LinkConnection::Greet(std::string_view line, const Callback& on_open) {
  if (const auto answer = greeting_->Hear(line)) channel_.Send(*answer);
  if (!greeting_->done()) return;
  greeting_.reset();
  patience_.Cancel();
  channel_.LimitMessages(kMaxChannelBytes);
  on_open();
}

Link::Link(Loop& loop, LinkAddress address, Handlers handlers)
    : loop_(loop),
      address_(std::move(address)),
      handlers_(std::move(handlers)),
      retry_(loop),
      pause_(kFirstPause) {
  retry_.After(Duration::zero(), [this] { Dial(); });
}

void Link::Send(std::string_view message) {
  if (connection_) connection_->Send(message);
}

void Link::Dial() {
  Fd socket = ConnectTo(address_);
  if (!socket) return DialLater();
  auto on_close = [this, dialled_at = loop_.Now()] {
    const bool was_open = connection_->open();
    if (was_open && loop_.Now() - dialled_at > kLongestPause) pause_ = kFirstPause;
    connection_.reset();
    DialLater();
    if (was_open) Callback(handlers_.on_disconnect)();
  };
  connection_.emplace(
      loop_, std::move(socket), address_, Greeting::Side::kDialler,
      LinkConnection::Handlers{handlers_.on_connect, handlers_.on_message, on_close});
  if (connected()) Callback(handlers_.on_connect)();
}

void Link::DialLater() {
  retry_.After(pause_, [this] { Dial(); });
  pause_ = std::min(pause_ * 3 / 2, kLongestPause);
}

LinkServer::LinkServer(Loop& loop, LinkAddress address, Handlers handlers)
    : loop_(loop),
      address_(std::move(address)),
      handlers_(std::move(handlers)),
      acceptor_(loop, ListenOrThrow(address_), [this](Fd socket) { Admit(std::move(socket)); }) {}

void LinkServer::Send(Peer peer, std::string_view message) {
  if (const auto found = peers_.find(peer); found != peers_.end()) found->second.Send(message);
}

void LinkServer::Broadcast(std::string_view message) {
  for (auto& [peer, connection] : peers_) connection.Send(message);
}

void LinkServer::Admit(Fd socket) {
  const bool keyed = std::holds_alternative<KeyedPort>(address_);
  const Peer peer = next_peer_++;
  const LinkConnection::Handlers handlers{
      .on_open = std::bind_front(handlers_.on_connect, peer),
      .on_message = std::bind_front(handlers_.on_message, peer),
      .on_close = [this, on_disconnect = handlers_.on_disconnect, peer] {
        const bool was_open = peers_.at(peer).open();
        peers_.erase(peer);
        if (was_open) on_disconnect(peer);
      }};
  peers_.try_emplace(peer, loop_, std::move(socket), address_, Greeting::Side::kListener, handlers);
  keyed ? LimitStrangers() : handlers.on_open();
}

void LinkServer::LimitStrangers() {
  const auto stranger = [](const auto& peer) { return !peer.second.open(); };
  if (std::ranges::count_if(peers_, stranger) > kMaxStrangers) {
    peers_.erase(std::ranges::find_if(peers_, stranger));
  }
}

}  // namespace muster::net
