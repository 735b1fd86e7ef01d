// The parts of DetectNode. Those that read files do so below `root`, which is "/" outside tests.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace muster::engine {

// The tightest limits of this process's control groups and their ancestors, in version 1 or 2.
struct CgroupLimits {
  std::optional<std::int64_t> cpus;  // Rounded down, but at least 1.
  std::optional<std::int64_t> memory_bytes;
};
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root);

// Counts device files, of which a container has only its own. The driver's tools can take seconds.
int CountNvidiaGpus(const std::filesystem::path& root);

// "A100" or "T4", from the driver's name for the model. Empty unless all GPUs are of one such type.
std::string ReadNvidiaType(const std::filesystem::path& root);

// What CUDA_VISIBLE_DEVICES names, if it is set. As in CUDA, the list ends at an invalid entry.
std::optional<std::vector<std::string>> VisibleGpuNames();

}  // namespace muster::engine
