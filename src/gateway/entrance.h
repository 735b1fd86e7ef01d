// What the public port asks of a request before it is routed: TLS, and the root path.
#pragma once

#include <optional>

#include "gateway/proxy.h"
#include "gateway/rewrite.h"

namespace muster::gateway {

// Why a connection that is or is not `secure` may not be served, if it may not.
[[nodiscard]] std::optional<LocalReply> CheckTls(const Certificate& certificate, bool secure);

// Splits the root off `target`, or refuses it. A health probe needs neither TLS nor the root.
[[nodiscard]] std::optional<LocalReply> Enter(const Proxy& proxy, bool secure, Target& target);

}  // namespace muster::gateway
