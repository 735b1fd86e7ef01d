#include "gateway/call_gate.h"

#include <optional>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "gateway/affinity.h"
#include "gateway/call_path.h"

namespace muster::gateway {
namespace {

constexpr std::string_view kKeyHeader = "X-Muster-Key";

// Unlike 404, it cannot be taken for a command's own answer.
constexpr int kMisdirected = 421;

std::string WhyNoCallee(std::string_view path, const Dispatcher& dispatcher) {
  const std::optional<CallPath> callee = ParseCallPath(path);
  if (!callee) return "The path names no deployment.";
  if (callee->cluster.empty() && dispatcher.split().active.empty()) {
    return std::string(kNoActiveCluster);
  }
  if (callee->deployment.empty()) return fmt::format("There is no application '{}'.", callee->app);
  return fmt::format("Application '{}' has no deployment '{}'.", callee->app, callee->deployment);
}

}  // namespace

std::variant<LocalReply, Destination> CallGate::Route(const Head& request, const Target& target,
                                                      Dispatcher& dispatcher) {
  if (!Admits(request)) {
    return LocalReply{.status = 403, .body = "This port is for handle calls, and needs their key."};
  }
  std::optional<Destination> destination = dispatcher.FindCallee(target.path);
  if (!destination) {
    return LocalReply{.status = kMisdirected, .body = WhyNoCallee(target.path, dispatcher)};
  }
  if (request.method != "POST") return LocalReply{.body = destination->match.route->name};
  destination->affinity = AffinityOf(request, *destination->match.route);
  return *destination;
}

bool CallGate::Admits(const Head& request) {
  if (key_.empty()) {
    try {
      key_ = ReadFile(key_file_);
    } catch (const Error&) {
      return false;  // No controller has made it yet, so nobody has it.
    }
    key_.erase(key_.find_last_not_of(" \r\n") + 1);
    proof_ = fmt::format("{}: {}\r\n", kKeyHeader, key_);
  }
  return !key_.empty() && SecretsEqual(request.FindNamed(kKeyHeader).value_or(""), key_);
}

}  // namespace muster::gateway
