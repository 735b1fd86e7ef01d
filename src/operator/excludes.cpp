#include "operator/excludes.h"

#include <fnmatch.h>

#include <algorithm>
#include <string_view>

namespace muster::service {
namespace {

using Parts = std::vector<std::string>;

Parts Split(const std::filesystem::path& path) {
  const auto relative = path.relative_path();
  return {relative.begin(), relative.end()};
}

bool PartsMatch(const Parts& pattern, const Parts& path) {
  // reached[n]: the pattern so far matches the first n parts of the path.
  std::vector<bool> reached(path.size() + 1);
  reached[0] = true;
  for (const std::string& wanted : pattern) {
    const bool any_depth = wanted == "**";
    const bool may_be_empty = any_depth && &wanted != &pattern.back();
    std::vector<bool> next = may_be_empty ? reached : std::vector<bool>(reached.size());
    for (std::size_t n = 0; n < path.size(); ++n) {
      const bool extends = any_depth
                               ? reached[n] || next[n]
                               : reached[n] && ::fnmatch(wanted.c_str(), path[n].c_str(), 0) == 0;
      if (extends) next[n + 1] = true;
    }
    reached = std::move(next);
  }
  return reached.back();
}

bool Matches(std::string_view pattern, const Parts& path, bool is_folder) {
  if (pattern.ends_with('/')) {
    if (!is_folder) return false;
    pattern.remove_suffix(1);
  }
  Parts parts = Split(pattern);
  std::erase(parts, ".");
  // A pattern with no slash applies at any depth.
  if (pattern.find('/') == std::string_view::npos && !parts.empty())
    parts.insert(parts.begin(), "**");
  return PartsMatch(parts, path);
}

}  // namespace

bool IsExcluded(const std::vector<std::string>& patterns, const std::filesystem::path& path,
                bool is_folder) {
  const Parts parts = Split(path);
  bool excluded = false;
  for (std::string_view pattern : patterns) {
    const bool negated = pattern.starts_with('!');
    if (Matches(pattern.substr(negated ? 1 : 0), parts, is_folder)) excluded = !negated;
  }
  return excluded;
}

}  // namespace muster::service
