// Which files of a working_dir belong in its snapshot.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"

namespace muster::service {

inline constexpr std::uintmax_t kMaxSnapshotBytes = std::uintmax_t{500} << 20;
inline constexpr std::size_t kMaxSnapshotEntries = 100'000;

// The user's folder is missing, unreadable or too large. Muster's own storage is not at fault.
class BadSource : public Error {
 public:
  using Error::Error;
};

struct SourceEntry {
  enum class Kind : char { kFolder = 'd', kFile = 'f', kExecutable = 'x' };

  fs::path path;  // Relative to the working_dir.
  Kind kind = Kind::kFile;
};

// Whether a link may lead out of the folder.
enum class Links : bool { kAnywhere, kInside };

// In a fixed order, each folder before its content. Follows links, so that a snapshot depends on
// nothing outside it. Leaves out .git, __pycache__, virtual environments, `state_dir`, what
// `excludes` matches, and whatever is neither a file nor a folder. Throws BadSource.
std::vector<SourceEntry> ListSource(const fs::path& folder,
                                    const std::vector<std::string>& excludes,
                                    const fs::path& state_dir, Links links);

}  // namespace muster::service
