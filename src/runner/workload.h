// How a runner talks to its user process, which is a Python host or any HTTP server.
#pragma once

#include <functional>
#include <memory>

#include "net/loop.h"
#include "net/sockets.h"
#include "protocol/layout.h"
#include "runner/lifecycle.h"

namespace muster::runner {

// Reports what it sees as events, never from inside a call.
class Workload {
 public:
  using Observer = std::function<void(const Event&)>;
  using Start = std::function<std::unique_ptr<Workload>()>;

  virtual ~Workload() = default;

  virtual void Configure(const action::Configure& configure) = 0;
  virtual void CheckHealth() = 0;
  virtual void Ask(const protocol::Query& /*question*/) {}  // Only Python is asked.

  // The tree is gone. Calls `done` after the last event, perhaps at once.
  virtual void Finish(net::Callback done) = 0;
};

// Speaks the protocol of docs/protocols.md over `socket`, starting with `import` or `serve`.
std::unique_ptr<Workload> TalkToPythonHost(net::Loop& loop, Fd socket,
                                           const protocol::Layout& layout,
                                           const protocol::Orders& orders,
                                           Workload::Observer observer);

// For a command with packages. Calls `start` once the installer says that they are there.
std::unique_ptr<Workload> AwaitInstaller(net::Loop& loop, Fd socket, Workload::Observer observer,
                                         Workload::Start start);

// Probes until the server first passes, and from then on when asked.
std::unique_ptr<Workload> ProbeCommand(net::Loop& loop, net::Address address,
                                       const protocol::Orders& orders, Workload::Observer observer);

// For a command with no port, which is ready and healthy for as long as it runs.
std::unique_ptr<Workload> TrustCommand(net::Loop& loop, Workload::Observer observer);

}  // namespace muster::runner
