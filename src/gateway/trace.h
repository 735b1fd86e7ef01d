// W3C trace context. Its headers pass through like any other; the gateway only logs the id.
#pragma once

#include <algorithm>
#include <string_view>

#include "gateway/head.h"

namespace muster::gateway {

// From `traceparent`, which is "VERSION-TRACE-PARENT-FLAGS". Empty if that is absent or malformed.
inline std::string_view TraceIdOf(const Head& request) {
  constexpr std::size_t kStart = 3;
  constexpr std::size_t kSize = 32;
  const std::string_view parent = request.FindNamed("traceparent").value_or("");
  if (parent.size() <= kStart + kSize || parent[kStart - 1] != '-') return {};
  const std::string_view id = parent.substr(kStart, kSize);
  const auto is_hex = [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); };
  const bool valid = parent[kStart + kSize] == '-' && std::ranges::all_of(id, is_hex) &&
                     id.find_first_not_of('0') != std::string_view::npos;
  return valid ? id : std::string_view();
}

}  // namespace muster::gateway
