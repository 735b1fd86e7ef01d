// What becomes of a request at the port for handle calls. Replicas unpickle what passes here, so
// all of it must show the key.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "gateway/dispatcher.h"
#include "gateway/head.h"
#include "gateway/rewrite.h"

namespace muster::gateway {

class CallGate {
 public:
  // The file need not exist until the first call.
  explicit CallGate(std::filesystem::path key_file) : key_file_(std::move(key_file)) {}

  // A POST is a call. A GET asks for the callee's name, and so whether it exists.
  [[nodiscard]] std::variant<LocalReply, Destination> Route(const Head& request,
                                                            const Target& target,
                                                            Dispatcher& dispatcher);

  // The header by which a replica knows a call. No client of the public port can send it.
  [[nodiscard]] std::string_view proof() const { return proof_; }

 private:
  bool Admits(const Head& request);

  std::filesystem::path key_file_;
  std::string key_;
  std::string proof_;
};

}  // namespace muster::gateway
