// Strings as byte buffers that are used again and again.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace muster::gateway {

template <typename... Parts>
void Append(std::string& buffer, const Parts&... parts) {
  (buffer.append(std::string_view(parts)), ...);
}

// Empties `buffer`. Small messages then need no allocation, and idle connections hold little.
inline void Recycle(std::string& buffer) {
  constexpr std::size_t kKeptBytes = 2048;
  buffer.clear();
  if (buffer.capacity() > kKeptBytes) buffer.shrink_to_fit();
}

}  // namespace muster::gateway
