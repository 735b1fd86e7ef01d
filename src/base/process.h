// Starting processes that outlive their starter, and finding them again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/fields.h"

namespace muster {

using Environment = std::map<std::string, std::string>;

Environment CurrentEnvironment();

// Differs after every reboot.
std::string BootId();

// Names one process for all time, though pids are reused.
struct ProcessId {
  int pid = 0;
  std::uint64_t start_ticks = 0;
  std::string boot;

  bool operator==(const ProcessId&) const = default;
};
MUSTER_FIELDS(ProcessId, pid, start_ticks, boot)

// A handle on a process, ours or adopted. Dropping it leaves the process running.
class Process {
 public:
  // Empty if that process has ended.
  static std::optional<Process> Adopt(const ProcessId& id);

  [[nodiscard]] const ProcessId& id() const { return id_; }

  // Becomes readable when the process ends.
  [[nodiscard]] int exit_fd() const { return pidfd_.get(); }

  // Does nothing once the process has ended.
  void Signal(int signal) const;

  // Waits for the end and collects the child. Returns "exited with status 1" or "was killed by
  // SIGKILL"; for an adopted process, whose status only its parent can know, "ended".
  std::string Reap() const;

 private:
  friend class HeldProcess;
  Process(ProcessId id, Fd pidfd) : id_(std::move(id)), pidfd_(std::move(pidfd)) {}

  ProcessId id_;
  Fd pidfd_;
};

struct SpawnOptions {
  std::filesystem::path program;
  std::vector<std::string> arguments;  // Without the program's name.
  Environment environment;
  std::vector<int> pass_fds;     // The child has them as 3, 4 and so on, and no others.
  std::filesystem::path output;  // Standard output and error append here. Empty discards them.
};

// One of Muster's own programs, started in a new session and waiting in ReadBootstrap. Record its
// id, then release it: if the starter dies in between, it exits, so none ever runs unrecorded.
class HeldProcess {
 public:
  explicit HeldProcess(const SpawnOptions& options);
  HeldProcess(HeldProcess&&) = default;
  ~HeldProcess();  // Ends a process that was not released.

  [[nodiscard]] const ProcessId& id() const { return process_->id(); }

  // Requires: `bootstrap` is not empty.
  Process Release(std::string_view bootstrap) &&;

 private:
  std::optional<Process> process_;
  Fd gate_;
};

// The child's side of HeldProcess. Throws Error if it was never released.
std::string ReadBootstrap();

// "exited with status 1" or "was killed by SIGKILL", from a status that waitpid gave.
std::string DescribeWaitStatus(int status);

}  // namespace muster
