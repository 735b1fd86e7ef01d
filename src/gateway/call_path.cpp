#include "gateway/call_path.h"

#include <boost/url/decode_view.hpp>
#include <boost/url/pct_string_view.hpp>

namespace muster::gateway {

std::optional<CallPath> ParseCallPath(std::string_view path) {
  CallPath callee;
  for (std::string* part : {&callee.cluster, &callee.app, &callee.deployment}) {
    if (!path.starts_with('/')) return std::nullopt;
    path.remove_prefix(1);
    const std::string_view segment = path.substr(0, path.find('/'));
    const auto valid = boost::urls::make_pct_string_view(segment);
    if (!valid) return std::nullopt;
    *part = valid->decode();
    path.remove_prefix(segment.size());
  }
  if (!path.empty()) return std::nullopt;
  return callee;
}

}  // namespace muster::gateway
