// Waiting on a loop.
#pragma once

#include <functional>

#include "net/loop.h"

namespace muster {

// Runs the loop until `done`. False if that takes a minute.
[[nodiscard]] inline bool RunUntil(net::Loop& loop, const std::function<bool()>& done) {
  const Time deadline = loop.Now() + std::chrono::minutes(1);
  net::Timer look(loop);
  while (!done()) {
    if (loop.Now() > deadline) return false;
    look.After(Duration(5), [&] { loop.Stop(); });
    loop.Run();
  }
  return true;
}

}  // namespace muster
