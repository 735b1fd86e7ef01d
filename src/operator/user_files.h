// Where a user's state and token live unless told otherwise. All throw Error.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"

namespace muster::service {

inline constexpr int kDefaultControlPort = 8265;
inline constexpr const char* kTokenVariable = "MUSTER_TOKEN";

fs::path DefaultStateDir();

fs::path TokenFile();

// MUSTER_TOKEN, else what the token file holds, else nothing.
std::optional<std::string> FindToken();

// Makes the token file if need be. Callers that race all get the same token.
std::string FindOrMakeToken();

}  // namespace muster::service
