// Users' packed code, kept in ConfigMaps that are named by its digest and owned by the service.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kube/chunks.h"
#include "kube/client.h"
#include "kube/names.h"

namespace muster::kube {

inline constexpr std::size_t kMaxCodeBytes = std::size_t{32} << 20;

// Throws Error if it is over kMaxCodeBytes.
void RequireSmallEnough(std::string_view packed);

// Calls block, and throw Error. The client must outlive it.
class CodeChunks {
 public:
  CodeChunks(Client& client, std::string service);

  // Writes nothing if it is there. Refuses more than kMaxCodeBytes.
  void Put(const std::string& digest, std::string_view packed, const Owner& owner);

  // The ConfigMaps that hold it, in order. Empty unless all of them are there.
  [[nodiscard]] std::vector<std::string> Find(const std::string& digest);

  // Throws if it is not there.
  [[nodiscard]] std::string Get(const std::string& digest);

  // Deletes the chunks of all other digests.
  void KeepOnly(const std::set<std::string>& digests);

 private:
  Client& client_;
  Names names_;
};

}  // namespace muster::kube
