// Bounds the logs that ended runners leave.
#pragma once

#include <cstddef>
#include <filesystem>

namespace muster::engine {

inline constexpr std::size_t kEndedLogsKept = 100;

// Deletes the files of all but the `keep` runners that ended last. Workers are counted
// apart, so that they never crowd out a replica. A live runner is known by its
// lock on its label. Never throws: what cannot be deleted now is tried again next time.
void PruneLogs(const std::filesystem::path& folder, std::size_t keep = kEndedLogsKept);

}  // namespace muster::engine
