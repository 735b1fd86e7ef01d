#include "net/greeting.h"

#include <utility>

#include "base/digest.h"
#include "base/error.h"

namespace muster::net {

Greeting::Greeting(Side side, std::string_view listener, std::string key)
    : side_(side), listener_(listener), key_(std::move(key)), nonce_(RandomHex(16)) {
  if (key_.empty()) throw Error("the key for the link to " + listener_ + " is empty");
}

std::optional<std::string> Greeting::Hear(std::string_view line) {
  if (!expected_.empty()) {
    if (!SecretsEqual(line, expected_)) throw Error("a peer lacks the key of " + listener_);
    done_ = true;
    return std::nullopt;
  }
  const bool dials = side_ == Side::kDialler;
  const std::string theirs(line);
  const std::string subject =
      listener_ + '\n' + (dials ? nonce_ + '\n' + theirs : theirs + '\n' + nonce_);
  expected_ = Sign(key_, (dials ? "listener\n" : "dialler\n") + subject);
  return Sign(key_, (dials ? "dialler\n" : "listener\n") + subject);
}

}  // namespace muster::net
