// The URL handling of the control API and its client. Keeps Boost.URL in one file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/sockets.h"

namespace muster::service {

struct RequestTarget {
  std::vector<std::string> path;  // Decoded segments. A trailing slash makes no difference.
  std::map<std::string, std::string> query;
};

// Absent if `text` is malformed.
std::optional<RequestTarget> ParseRequestTarget(std::string_view text);

// Percent-encodes all but letters, digits, "-._~" and the characters of `also_plain`.
std::string EncodeForUrl(std::string_view text, const char* also_plain = "");

// "http://host:port" or "host:port".
std::optional<net::Address> ParseAddress(const std::string& text);

}  // namespace muster::service
