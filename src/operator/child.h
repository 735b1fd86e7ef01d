// Keeps one control process running.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/process.h"
#include "net/loop.h"
#include "operator/console.h"
#include "protocol/layout.h"

namespace muster::service {

// The pause before a restart: none, until several starts in a row have been short-lived.
Duration RestartPause(int short_lives);

// For `muster ROLE`, which logs to ROLE.log in `log_folder`.
SpawnOptions OptionsForRole(const std::string& role, const protocol::Layout& layout,
                            const std::filesystem::path& log_folder);

class Child {
 public:
  // Destroying the Child leaves its process running. If `start` throws Error, it is tried again.
  Child(net::Loop& loop, std::string name, Console& console, std::function<Process()> start);

  // Watches `survivor`, or starts a process if there is none.
  void Begin(std::optional<Process> survivor);

  // Sends `signal`, and SIGKILL if that has not been enough after two seconds. Blocks until the
  // process is gone, and starts no other.
  void End(int signal);

  // Hands over the process, if there is one, and starts no other.
  [[nodiscard]] std::optional<Process> Release();

  // Does not wait. Another is started as after any death.
  void Kill() const;

  [[nodiscard]] std::optional<int> pid() const;

  // How the latest process ended or why it could not start. Empty if neither has happened.
  [[nodiscard]] const std::string& last_fault() const { return last_fault_; }

 private:
  void Start();
  void Watch(Process process);
  void OnExit();
  void Restart(std::string fault);

  net::Loop& loop_;
  std::string name_;
  Console& console_;
  std::function<Process()> start_;
  std::optional<Process> process_;
  std::optional<net::ReadWatch> exit_watch_;
  net::Timer pause_;
  Time started_at_;
  int short_lives_ = 0;
  std::string last_fault_;
};

}  // namespace muster::service
