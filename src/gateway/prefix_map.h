// Finds the route of a path: the longest prefix that ends between two segments.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/gateway.h"

namespace muster::gateway {

struct RouteMatch {
  const protocol::AppRoute* route = nullptr;
  std::string_view prefix;  // Percent-encoded, and empty for "/".
  std::string_view rest;    // Of the path, as it was sent: empty, or from a slash on.
};

class PrefixMap {
 public:
  PrefixMap() = default;
  explicit PrefixMap(std::span<const protocol::AppRoute> routes);

  // `path` is percent-encoded, and is compared decoded. The match points into it and into the map.
  [[nodiscard]] std::optional<RouteMatch> Match(std::string_view path) const;

 private:
  struct Entry {
    protocol::AppRoute route;
    std::string encoded_prefix;
  };

  [[nodiscard]] const Entry* Find(std::string_view encoded_prefix) const;

  std::map<std::string, Entry, std::less<>> entries_;  // "/" is kept as "".
  std::size_t most_segments_ = 0;
};

}  // namespace muster::gateway
