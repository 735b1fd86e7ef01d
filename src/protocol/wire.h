// The encoding of every message between Muster's processes. docs/protocols.md has the rules.
#pragma once

#include <string>
#include <string_view>

namespace muster::protocol {

// Raised only by a change that an older process would misread. Adding a field is not one.
inline constexpr int kProtocolVersion = 1;

// One line of JSON that carries the version. Each protocol's .cpp instantiates its own messages.
template <typename Message>
std::string Encode(const Message& message);

// Throws Error on a malformed message, and on a newer version.
template <typename Message>
Message Decode(std::string_view text);

}  // namespace muster::protocol
