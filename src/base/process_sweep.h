// Finding processes that lost their parent. Reads all of /proc, so keep it off steady paths.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.h"

namespace muster {

// A process matches if it meets any of these. The caller never matches.
struct ProcessMatch {
  std::string environment_entry;  // "NAME=value", as the process was started.
  std::optional<int> session;
  std::optional<int> parent;
};

// Empty if there is no such process. This one reads only that process's entry.
std::optional<ProcessId> IdOfProcess(int pid);

// Live processes only: zombies are left out.
std::vector<Process> FindProcesses(const ProcessMatch& match);

// Sends SIGKILL to each, and returns how many there were. They may have forked meanwhile, so call
// it again until it returns 0.
std::size_t KillProcesses(const ProcessMatch& match);

}  // namespace muster
