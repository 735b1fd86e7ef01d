// Strings as exec and posix_spawn take them.
#pragma once

#include <string>
#include <vector>

namespace muster {

// Points into `strings`.
inline std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace muster
