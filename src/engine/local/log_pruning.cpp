#include "engine/local/log_pruning.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/fd.h"
#include "base/files.h"
#include "protocol/runner.h"

namespace muster::engine {
namespace {

using Moment = std::pair<std::time_t, long>;

// A killed runner cannot note when it ended, so its label is touched and made read-only when it is
// first found unlocked.
std::optional<Moment> EndedAt(const fs::path& label) {
  const Fd file(::open(label.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 || ::fstat(file.get(), &status) != 0) {
    return std::nullopt;
  }
  if ((status.st_mode & S_IWUSR) != 0) {
    ::futimens(file.get(), nullptr);
    ::fchmod(file.get(), S_IRUSR);
    ::fstat(file.get(), &status);
  }
  return Moment{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void Prune(const fs::path& folder, bool workers, std::size_t keep) {
  std::vector<std::pair<Moment, fs::path>> ended;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; file != end; file.increment(error)) {
    if (file->path().extension() != ".json") continue;
    if (file->path().filename().string().starts_with(protocol::kWorkerPrefix) != workers) continue;
    if (const auto moment = EndedAt(file->path())) ended.emplace_back(*moment, file->path());
  }

  std::ranges::sort(ended, std::greater{});
  for (std::size_t i = keep; i < ended.size(); ++i) {
    // The label goes last, so that a crash leaves nothing that cannot be found.
    for (const char* extension : {".1.log", ".log", ".exit", ".json"}) {
      fs::remove(fs::path(ended[i].second).replace_extension(extension), error);
    }
  }
}

}  // namespace

void PruneLogs(const fs::path& folder, std::size_t keep) {
  for (const bool workers : {false, true}) Prune(folder, workers, keep);
}

}  // namespace muster::engine
