#include "protocol/log_files.h"

#include <sys/stat.h>

#include <chrono>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"

namespace muster::protocol {

std::string LogNameOf(const Identity& identity) {
  return identity.replica.empty() ? fmt::format("import-{}", identity.epoch) : identity.replica;
}

void WriteLogExit(const fs::path& stem, const LogExit& exit) {
  const fs::path file = stem.string() + ".exit";
  std::error_code ignored;
  if (!fs::exists(stem.string() + ".json", ignored) || fs::exists(file, ignored)) return;
  try {
    ReplaceFile(file, Encode(exit), Survives::kProcessCrash);
  } catch (const Error&) {
    // ReadLogExit has a stand-in.
  }
}

std::optional<LogExit> ReadLogExit(const fs::path& stem) {
  const fs::path file = stem.string() + ".exit";
  try {
    if (std::error_code ignored; fs::exists(file, ignored)) return Decode<LogExit>(ReadFile(file));
  } catch (const Error&) {
    // Cut short by a loss of power, or removed a moment ago.
  }
  struct stat label{};
  if (::stat((stem.string() + ".json").c_str(), &label) != 0 || (label.st_mode & S_IWUSR) != 0) {
    return std::nullopt;
  }
  return LogExit{.time = Time(std::chrono::seconds(label.st_mtim.tv_sec)),
                 .reason = "It was killed together with its runner."};
}

}  // namespace muster::protocol
