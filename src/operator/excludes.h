// runtime_env's `excludes`, which are written like the lines of a .gitignore file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace muster::service {

// Whether the last pattern that matches `path` leaves it out. `path` is relative to the
// working_dir. Leaving out a folder's content along with it is the caller's part.
bool IsExcluded(const std::vector<std::string>& patterns, const std::filesystem::path& path,
                bool is_folder);

}  // namespace muster::service
