// A single-threaded event loop. Hides Asio, which is slow to compile, from the rest of the shell.
//
// Everything in net/ belongs to its loop's thread and must not outlive the loop. Destroying an
// object cancels its callbacks, and may be done from inside one of them.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "base/time.h"

namespace boost::asio {
class io_context;
}

namespace muster::net {

using Callback = std::function<void()>;

class Loop {
 public:
  Loop();
  ~Loop();

  // Returns after Stop, and may then be run again. An exception from a callback passes through.
  void Run();
  void Stop();

  // Runs `callback` later, on the loop. The one call that is safe from any thread.
  void Post(Callback callback);

  // The wall clock as it was when the loop was made, advanced steadily since.
  [[nodiscard]] Time Now() const;

  // Replaces the default action of `signals` for the life of the loop.
  void OnSignals(std::initializer_list<int> signals, std::function<void(int)> callback);

  boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class Timer {
 public:
  explicit Timer(Loop& loop);
  ~Timer();

  // Replaces the pending callback, if there is one.
  void After(Duration delay, Callback callback);
  void Cancel();
  [[nodiscard]] bool pending() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Calls back for as long as `fd` is readable. Watches its own duplicate of `fd`.
class ReadWatch {
 public:
  ReadWatch(Loop& loop, int fd, Callback on_readable);
  ~ReadWatch();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::net
