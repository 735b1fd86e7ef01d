// What becomes of a well-formed request: the gateway answers it, or it has a route.
#pragma once

#include <string_view>
#include <variant>

#include "gateway/dispatcher.h"
#include "gateway/head.h"
#include "gateway/rewrite.h"

namespace muster::gateway {

inline constexpr std::string_view kHealthPath = "/-/healthz";

// The answer to a health check.
[[nodiscard]] LocalReply Health(const Dispatcher& dispatcher, bool draining);

// Whether the gateway itself serves this path, whatever the routes are.
[[nodiscard]] bool IsBuiltIn(std::string_view path);

// Call it once for a request, since it takes a turn of the split.
[[nodiscard]] std::variant<LocalReply, Destination> Route(const Head& request, const Target& target,
                                                          Dispatcher& dispatcher, bool draining);

}  // namespace muster::gateway
