// Holds a command to `max_ongoing_requests`, however many gateways there are.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/fd.h"
#include "net/acceptor.h"
#include "net/loop.h"
#include "net/sockets.h"
#include "runner/relay.h"

namespace muster::runner {

// A gateway opens a connection for each request, and closes it after the reply. So the guard counts
// connections and reads no HTTP. docs/protocols.md has what it answers.
class Guard {
 public:
  // It has no room until that is set.
  Guard(net::Loop& loop, Fd listener, net::Address command);

  void SetRoom(int requests);

  // Refuses all from now on, and calls back once no request is left, perhaps at once.
  void Drain(net::Callback on_idle);

  // Makes the port look as the command's does now that it has ended. Replies still go out.
  void StopListening();

 private:
  enum class Stage { kSilent, kWaiting, kAdmitted, kRefused };

  struct Visit {
    Visit(net::Loop& loop, Fd socket, Relay::Handlers handlers)
        : relay(loop, std::move(socket), std::move(handlers)), patience(loop) {}

    Relay relay;
    net::Timer patience;
    Stage stage = Stage::kSilent;
  };

  using Number = std::uint64_t;

  void OnConnection(Fd socket);
  void OnRequest(Number number);
  void Refuse(Number number);
  void Remove(Number number);
  void Advance();

  net::Loop& loop_;
  net::Address command_;
  std::optional<net::Acceptor> acceptor_;
  int room_ = 0;
  int admitted_ = 0;
  Number next_number_ = 0;
  std::map<Number, Visit> visits_;
  std::set<Number> waiting_;
  net::Callback on_idle_;
};

}  // namespace muster::runner
