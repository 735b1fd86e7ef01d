#include "kube/chunks.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace muster::kube {
namespace {

// Kubernetes' limit is 1 MiB.
constexpr std::size_t kChunkBytes = std::size_t{512} << 10;

}  // namespace

std::vector<std::string> ChunkNames(std::string_view stem, std::size_t size) {
  std::vector<std::string> names;
  do {
    names.push_back(fmt::format("{}-{}", stem, names.size()));
  } while (names.size() * kChunkBytes < size);
  return names;
}

void WriteChunks(Client& client, std::string_view stem, std::string_view bytes,
                 const Json& metadata) {
  const auto names = ChunkNames(stem, bytes.size());
  // One at a time, which spares etcd and stops at the first failure.
  for (std::size_t i = 0; i < names.size(); ++i) {
    Json chunk{{"metadata", metadata}, {"immutable", true}};
    chunk["metadata"]["name"] = names[i];
    chunk["binaryData"][kChunkKey] = ToBase64(bytes.substr(i * kChunkBytes, kChunkBytes));
    const Reply reply = client.Call(MetadataOnly(client.In(kConfigMap).Create(std::move(chunk))));
    if (!reply.name_taken()) reply.Check("write the ConfigMap " + names[i]);
  }
}

std::string ReadChunks(Client& client, const std::vector<std::string>& names) {
  std::string bytes;
  for (const std::string& name : names) {
    const Reply reply = client.Call(client.In(kConfigMap).Get(name));
    reply.Check("read the ConfigMap " + name);
    bytes += FromBase64(TextAt(reply.Object(), fmt::format("/binaryData/{}", kChunkKey)));
  }
  return bytes;
}

void DeleteChunks(Client& client, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const Reply reply = client.Call(client.In(kConfigMap).Delete(name));
    if (!reply.missing()) reply.Check("delete the ConfigMap " + name);
  }
}

}  // namespace muster::kube
