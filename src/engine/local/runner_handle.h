// The engine's hold on one runner: it talks to it, sees it die, and ends it with all its processes.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/process.h"
#include "net/link.h"
#include "protocol/runner.h"

namespace muster::engine {

// Set for each runner to the name of its socket. Its processes inherit it, so orphans can be found.
inline constexpr const char* kRunnerVariable = "MUSTER_RUNNER";

// Calls no handler from inside a call. Dropping it leaves the runner as it is.
class RunnerHandle {
 public:
  struct Handlers {
    std::function<void(protocol::Report, bool reconnected)> on_report;
    std::function<void(std::string how)> on_death;  // Unless End came first.
    net::Callback on_gone;                          // Answers End.
    std::function<void(std::string)> on_failure;    // We ran out of descriptors, say.
  };

  RunnerHandle(net::Loop& loop, std::string socket, Handlers handlers);

  // Takes a runner that was just started.
  void Attach(Process process);

  // Finds a runner that someone else started, or may have. False if none is alive.
  bool Adopt(const std::optional<ProcessId>& id);

  void Dial();
  void Send(const protocol::Orders& orders);

  // Stops talking, and kills the runner and whatever it started. Safe to repeat.
  void End();
  [[nodiscard]] bool gone() const { return gone_; }

 private:
  void OnExit();
  void Sweep();
  [[nodiscard]] net::Callback Guarded(void (RunnerHandle::*step)());

  net::Loop& loop_;
  std::string socket_;
  Handlers handlers_;
  std::optional<Process> process_;
  std::optional<int> session_;  // Known only while it cannot have been reused.
  bool may_have_processes_ = false;
  bool reconnected_ = false;
  bool ending_ = false;
  bool gone_ = false;
  std::optional<net::ReadWatch> exit_watch_;
  std::optional<net::Link> link_;
  net::Timer timer_;
};

// Asks a runner, even a stopped one, to kill its tree and exit.
void AskToQuit(const Process& runner);

}  // namespace muster::engine
