#pragma once

#include <sys/resource.h>

#include <algorithm>

namespace muster {

// Watching a process takes a descriptor and relaying a request two, so the usual 1,024 are too few.
// Children inherit the new limit.
inline void RaiseFileLimit() {
  constexpr rlim_t kEnoughFiles = 65'536;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::clamp(kEnoughFiles, files.rlim_cur, files.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace muster
