#include "base/process_sweep.h"

#include <charconv>
#include <csignal>
#include <fstream>

#include "base/files.h"
#include "base/process_stat.h"

namespace muster {
namespace {

bool HasEnvironmentEntry(const fs::path& proc_folder, const std::string& wanted) {
  std::ifstream entries(proc_folder / "environ");
  for (std::string entry; std::getline(entries, entry, '\0');) {
    if (entry == wanted) return true;
  }
  return false;
}

}  // namespace

std::optional<ProcessId> IdOfProcess(int pid) {
  const auto stat = ReadProcessStat(pid);
  if (!stat) return std::nullopt;
  return ProcessId{pid, stat->start_ticks, BootId()};
}

std::vector<Process> FindProcesses(const ProcessMatch& match) {
  std::vector<Process> found;
  for (const auto& folder : fs::directory_iterator("/proc")) {
    const std::string name = folder.path().filename();
    int pid = 0;
    std::from_chars(name.data(), name.data() + name.size(), pid);
    if (pid == 0 || pid == ::getpid()) continue;
    const auto stat = ReadProcessStat(pid);
    if (!stat || stat->ended) continue;
    const bool matches =
        stat->session == match.session || stat->parent == match.parent ||
        (!match.environment_entry.empty() && HasEnvironmentEntry(folder, match.environment_entry));
    if (!matches) continue;
    if (auto process = Process::Adopt({pid, stat->start_ticks, BootId()})) {
      found.push_back(std::move(*process));
    }
  }
  return found;
}

std::size_t KillProcesses(const ProcessMatch& match) {
  const std::vector<Process> found = FindProcesses(match);
  for (const Process& process : found) process.Signal(SIGKILL);
  return found.size();
}

}  // namespace muster
