// Takes the connections of a listening socket.
#pragma once

#include <functional>
#include <memory>

#include "base/fd.h"
#include "net/loop.h"

namespace muster::net {

// While the process is out of descriptors, connections wait in the kernel and cost no CPU.
class Acceptor {
 public:
  // `listener` is from ListenTcp or ListenLocal. Calls nothing before it returns.
  Acceptor(Loop& loop, Fd listener, std::function<void(Fd)> on_connection);
  ~Acceptor();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::net
