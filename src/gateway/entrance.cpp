#include "gateway/entrance.h"

#include <string_view>

#include <fmt/core.h>

#include "gateway/routing.h"

namespace muster::gateway {
namespace {

bool SplitRoot(std::string_view root, Target& target) {
  if (!target.path.starts_with(root)) return false;
  const std::string_view rest = target.path.substr(root.size());
  if (!rest.empty() && !rest.starts_with('/')) return false;
  target.root = target.path.substr(0, root.size());
  target.path = rest;
  return true;
}

}  // namespace

std::optional<LocalReply> CheckTls(const Certificate& certificate, bool secure) {
  if (secure || !certificate.required()) return std::nullopt;
  if (certificate.missing()) {
    return LocalReply{.status = 503,
                      .body = "The gateway cannot use its TLS certificate. Its log says why."};
  }
  return LocalReply{.status = 400, .body = "This port requires TLS."};
}

std::optional<LocalReply> Enter(const Proxy& proxy, bool secure, Target& target) {
  if (proxy.root_path.empty() && !proxy.certificate.required()) return std::nullopt;
  const bool rooted = SplitRoot(proxy.root_path, target);
  if (target.path == kHealthPath && !proxy.certificate.missing()) return std::nullopt;
  if (auto refusal = CheckTls(proxy.certificate, secure)) return refusal;
  if (rooted) return std::nullopt;
  return LocalReply{.status = 404,
                    .body = fmt::format("Path '{}' not found. Every path begins with the "
                                        "root_path, '{}'.",
                                        target.path, proxy.root_path)};
}

}  // namespace muster::gateway
