// Bytes of any size, cut into immutable ConfigMaps. Users' code and the store's snapshots use it.
//
// Calls block, and throw Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/client.h"

namespace muster::kube {

// The one key of a chunk's ConfigMap.
inline constexpr const char* kChunkKey = "chunk";

// STEM-0, STEM-1 and so on: as many as `size` bytes take, and at least one.
[[nodiscard]] std::vector<std::string> ChunkNames(std::string_view stem, std::size_t size);

// Each gets `metadata`, with its own name. A name that is taken must already hold those bytes.
void WriteChunks(Client& client, std::string_view stem, std::string_view bytes,
                 const Json& metadata);

[[nodiscard]] std::string ReadChunks(Client& client, const std::vector<std::string>& names);

// It is no fault if some are gone.
void DeleteChunks(Client& client, const std::vector<std::string>& names);

}  // namespace muster::kube
