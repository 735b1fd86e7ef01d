// How the Kubernetes store writes a set of records as bytes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace muster::store {

// An absent value stands for a deleted record.
using Changes = std::map<std::string, std::optional<std::string>>;

// Of the keys and values.
[[nodiscard]] std::size_t SizeOf(const Changes& changes);

// A MessagePack map in a zlib stream, which carries a checksum.
[[nodiscard]] std::string Compress(const Changes& changes);

// Throws Error if the bytes are damaged.
[[nodiscard]] Changes Expand(std::string_view bytes);

}  // namespace muster::store
