// A file or a folder as compressed bytes, and back.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace muster {

// The most that may be packed, before compression.
inline constexpr std::size_t kMaxUnpackedBytes = std::size_t{1} << 30;

// Keeps names, contents, links and whether a file is executable, and nothing else: equal trees give
// equal bytes. Throws Error if it cannot be read or is too large.
[[nodiscard]] std::string Pack(const std::filesystem::path& source);

// Makes `target`, whole or not at all, readable by every user. It writes nothing outside that,
// whatever the bytes say. Throws Error if they are damaged or of a newer format.
// Requires: the folder of `target` exists, and `target` does not.
void Unpack(std::string_view packed, const std::filesystem::path& target);

}  // namespace muster
