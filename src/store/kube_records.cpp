#include "store/kube_records.h"

#include <zlib.h>

#include "base/json.h"
#include "store/kube_store.h"

namespace muster::store {

std::size_t SizeOf(const Changes& changes) {
  std::size_t size = 0;
  for (const auto& [key, value] : changes) size += key.size() + (value ? value->size() : 0);
  return size;
}

std::string Compress(const Changes& changes) {
  std::string plain;
  nlohmann::json::to_msgpack(changes, plain);
  uLongf size = ::compressBound(plain.size());
  std::string bytes(size, '\0');
  const int result =
      ::compress2(reinterpret_cast<Bytef*>(bytes.data()), &size,
                  reinterpret_cast<const Bytef*>(plain.data()), plain.size(), Z_BEST_SPEED);
  if (result != Z_OK) throw Error(::zError(result));
  bytes.resize(size);
  return bytes;
}

Changes Expand(std::string_view bytes) {
  std::string plain;
  int result = Z_BUF_ERROR;
  for (uLongf room = 1 << 20; result == Z_BUF_ERROR && room <= 4 * kMaxKubeScopeBytes; room *= 2) {
    plain.resize(room);
    uLongf size = room;
    result = ::uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                          reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    plain.resize(size);
  }
  if (result != Z_OK) throw Error(::zError(result));
  try {
    return nlohmann::json::from_msgpack(plain).get<Changes>();
  } catch (const nlohmann::json::exception& error) {
    throw Error(error.what());
  }
}

}  // namespace muster::store
