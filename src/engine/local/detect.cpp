#include "engine/local/detect.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "base/files.h"
#include "engine/local/machine.h"

namespace muster::engine {
namespace {

bool IsNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

// The positive numbers that a file starts with. "max" and -1 mean no limit.
std::vector<std::int64_t> ReadNumbers(const fs::path& file) {
  std::vector<std::int64_t> numbers;
  std::ifstream in(file);
  for (std::int64_t number = 0; in >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void Tighten(std::optional<std::int64_t>& limit, std::int64_t value) {
  limit = std::min(limit.value_or(value), value);
}

void TightenBy(const fs::path& group, CgroupLimits& limits) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    for (const auto bytes : ReadNumbers(group / file)) Tighten(limits.memory_bytes, bytes);
  }
  std::vector<std::int64_t> quota_and_period;
  for (const char* file : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(ReadNumbers(group / file), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2) {
    Tighten(limits.cpus, std::max<std::int64_t>(quota_and_period[0] / quota_and_period[1], 1));
  }
}

// The first word that is capitals and then a number, as in "Model: NVIDIA A100-SXM4-40GB".
std::string TypeIn(const fs::path& information) {
  std::string model;
  std::getline(std::ifstream(information), model);
  std::ranges::replace(model, '-', ' ');
  std::istringstream words(model);
  for (std::string word; words >> word;) {
    const auto letters = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (letters > 0 && letters != word.npos && IsNumber(word.substr(letters, 1))) return word;
  }
  return "";
}

std::int64_t UsableCpus() {
  cpu_set_t cpus;
  return ::sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                         : ::sysconf(_SC_NPROCESSORS_ONLN);
}

}  // namespace

CgroupLimits ReadCgroupLimits(const fs::path& root) {
  CgroupLimits limits;
  std::ifstream lines(root / "proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    TightenBy(group, limits);
    for (const fs::path& part : fs::path(path).relative_path()) TightenBy(group /= part, limits);
  }
  return limits;
}

int CountNvidiaGpus(const fs::path& root) {
  constexpr std::string_view kPrefix = "nvidia";
  int count = 0;
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(root / "dev", ignored)) {
    const std::string name = file.path().filename();
    if (name.starts_with(kPrefix) && IsNumber(name.substr(kPrefix.size()))) ++count;
  }
  return count;
}

std::string ReadNvidiaType(const fs::path& root) {
  std::set<std::string> types;
  std::error_code ignored;
  for (const auto& gpu : fs::directory_iterator(root / "proc/driver/nvidia/gpus", ignored)) {
    types.insert(TypeIn(gpu.path() / "information"));
  }
  return types.size() == 1 ? *types.begin() : "";
}

std::optional<std::vector<std::string>> VisibleGpuNames() {
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  if (variable == nullptr) return std::nullopt;
  std::vector<std::string> names;
  std::istringstream entries(variable);
  for (std::string name; std::getline(entries >> std::ws, name, ',');) {
    name.erase(name.find_last_not_of(' ') + 1);
    const bool valid = IsNumber(name) || name.starts_with("GPU-") || name.starts_with("MIG-");
    if (!valid || std::ranges::count(names, name) > 0) break;
    names.push_back(name);
  }
  return names;
}

spec::Node DetectNode() {
  CgroupLimits limits = ReadCgroupLimits("/");
  Tighten(limits.cpus, UsableCpus());
  Tighten(limits.memory_bytes, ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  const auto visible = VisibleGpuNames();
  const std::int64_t gpus = visible ? std::ssize(*visible) : CountNvidiaGpus("/");

  spec::Node node{.name = "local",
                  .resources = {{"CPU", *limits.cpus * spec::kResourceUnit},
                                {"memory", *limits.memory_bytes * spec::kResourceUnit}}};
  if (gpus == 0) return node;
  node.resources["GPU"] = gpus * spec::kResourceUnit;
  if (const std::string type = ReadNvidiaType("/"); !type.empty()) {
    node.labels.emplace(spec::kAcceleratorLabel, type);
  }
  return node;
}

}  // namespace muster::engine
