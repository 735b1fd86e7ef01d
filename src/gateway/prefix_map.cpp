#include "gateway/prefix_map.h"

#include <algorithm>

#include <boost/url/decode_view.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/pchars.hpp>

namespace muster::gateway {

namespace urls = boost::urls;

PrefixMap::PrefixMap(std::span<const protocol::AppRoute> routes) {
  for (const protocol::AppRoute& route : routes) {
    if (route.prefix.empty()) continue;  // Only handles reach it.
    const std::string prefix = route.prefix == "/" ? "" : route.prefix;
    entries_[prefix] = {.route = route, .encoded_prefix = urls::encode(prefix, urls::pchars + '/')};
    most_segments_ = std::max<std::size_t>(most_segments_, std::ranges::count(prefix, '/'));
  }
}

std::optional<RouteMatch> PrefixMap::Match(std::string_view path) const {
  std::optional<RouteMatch> longest;
  std::size_t end = 0;
  for (std::size_t segments = 0; segments <= most_segments_; ++segments) {
    if (const Entry* entry = Find(path.substr(0, end))) {
      longest = {.route = &entry->route, .prefix = entry->encoded_prefix, .rest = path.substr(end)};
    }
    if (end == path.size()) break;
    end = std::min(path.find('/', end + 1), path.size());
  }
  return longest;
}

const PrefixMap::Entry* PrefixMap::Find(std::string_view encoded_prefix) const {
  auto found = entries_.end();
  if (encoded_prefix.find('%') == std::string_view::npos) {
    found = entries_.find(encoded_prefix);
  } else if (const auto valid = urls::make_pct_string_view(encoded_prefix)) {
    found = entries_.find(valid->decode());
  }
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace muster::gateway
