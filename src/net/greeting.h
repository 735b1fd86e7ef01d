// How the two ends of a TCP link prove to each other that they hold one key, and mean the same
// listener, without sending the key. An address may have passed to a stranger.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster::net {

// Each end sends Opening, and then the answer to the other's. That is two lines each way.
class Greeting {
 public:
  enum class Side { kDialler, kListener };

  Greeting(Side side, std::string_view listener, std::string key);

  [[nodiscard]] const std::string& Opening() const { return nonce_; }

  // Takes the peer's next line, and returns ours if one is due. Throws Error on a wrong proof.
  std::optional<std::string> Hear(std::string_view line);

  [[nodiscard]] bool done() const { return done_; }

 private:
  Side side_;
  std::string listener_;
  std::string key_;
  std::string nonce_;
  std::string expected_;  // The peer's proof, once its opening has come.
  bool done_ = false;
};

}  // namespace muster::net
