#include "runner/oom_watch.h"

#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"

namespace muster::runner {
namespace {

constexpr const char* kMachineCounter = "proc/vmstat";

std::optional<std::int64_t> KillsIn(const fs::path& counter) {
  std::ifstream file(counter);
  std::string name;
  for (std::int64_t value = 0; file >> name >> value;) {
    if (name == "oom_kill") return value;
  }
  return std::nullopt;
}

// The narrowest first. A container may have its own cgroup mounted as the root.
std::vector<fs::path> OomCounters(const fs::path& root) {
  std::vector<fs::path> counters;
  const auto add = [&](const char* mount, const fs::path& group, const char* file) {
    counters.push_back(root / mount / group.relative_path() / file);
    counters.push_back(root / mount / file);
  };
  std::ifstream groups(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers == "memory") add("sys/fs/cgroup/memory", group, "memory.oom_control");
    if (controllers.empty()) add("sys/fs/cgroup", group, "memory.events");
  }
  counters.push_back(root / kMachineCounter);
  return counters;
}

bool HoldsOneProcess(const fs::path& group) {
  std::ifstream pids(group / "cgroup.procs");
  return std::distance(std::istream_iterator<int>(pids), {}) == 1;
}

}  // namespace

OomWatch::Reading OomWatch::Read() const {
  for (fs::path& counter : OomCounters(root_)) {
    if (const auto kills = KillsIn(counter)) return {std::move(counter), *kills};
  }
  return {};
}

void OomWatch::Sample() {
  older_ = std::exchange(newer_, Read());
  if (older_.counter != newer_.counter) older_ = newer_;
}

OomKill OomWatch::Recent() const {
  const Reading now = Read();
  // One that has just been moved to another cgroup has no earlier count of that.
  if (now.kills <= (now.counter == older_.counter ? older_.kills : 0)) return OomKill::kNone;
  if (now.counter == root_ / kMachineCounter) return OomKill::kOnMachine;
  return HoldsOneProcess(now.counter.parent_path()) ? OomKill::kOurs : OomKill::kInCgroup;
}

}  // namespace muster::runner
