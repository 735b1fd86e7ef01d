// The addresses of archives.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster::spec {

inline bool IsRemote(std::string_view address) { return address.starts_with("https://"); }

// The path that a `file://` address on this machine names.
std::optional<std::string> PathOfFileAddress(std::string_view address);

// For messages: with "***" in place of a user and password, and of a query, which may be a token.
std::string WithoutSecrets(std::string_view address);

}  // namespace muster::spec
