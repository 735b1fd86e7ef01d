#include "cli/client.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include "operator/url.h"
#include "operator/user_files.h"

namespace muster::cli {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{256} << 20;

// A change may have to copy a large working_dir first.
constexpr Duration kChangeTimeout = std::chrono::minutes(10);

net::Address AddressOf(const std::string& text) {
  if (text.empty()) return {.host = "127.0.0.1", .port = service::kDefaultControlPort};
  if (auto address = service::ParseAddress(text)) return *address;
  throw CodedError(ExitCode::kUsage,
                   fmt::format("the address must look like http://HOST:PORT, but is '{}'", text));
}

}  // namespace

std::string MusterRoute(std::string_view route) { return std::string(api::kRoot).append(route); }

std::string AddressFromEnvironment() {
  const char* address = std::getenv("MUSTER_ADDRESS");
  return address == nullptr ? "" : address;
}

Client::Client(const std::string& address) : address_(AddressOf(address)) {}

std::string Client::Get(const std::string& target, Duration timeout) const {
  return Call({.target = target, .timeout = timeout});
}

std::string Client::Change(const std::string& method, const std::string& target,
                           std::string body) const {
  // Sent to a dead operator, it would lie in the socket and take effect long after we gave up.
  CheckHealth();
  return Call({.method = method,
               .target = target,
               .headers = {{"Content-Type", "application/json"}},
               .body = std::move(body),
               .timeout = kChangeTimeout});
}

void Client::CheckHealth(Duration timeout) const {
  std::ignore = Get(MusterRoute("/health"), timeout);
}

api::Status Client::Status(Duration timeout) const {
  return api::Decode<api::Status>(Get(MusterRoute("/status"), timeout));
}

api::History Client::History() const {
  return api::Decode<api::History>(Get(MusterRoute("/history")));
}

std::string Client::Call(net::HttpCallOptions options) const {
  options.address = address_;
  options.max_reply_bytes = kMaxReplyBytes;
  if (const auto token = service::FindToken())
    options.headers["Authorization"] = "Bearer " + *token;
  net::HttpReply reply = net::CallHttp(std::move(options));
  if (reply.status == 200) return std::move(reply.body);

  const std::string where = Url();
  const std::string cause = boost::trim_copy(reply.body);
  if (reply.status == 0 && cause == std::strerror(ECONNREFUSED)) {
    throw NotRunning(fmt::format(
        "no Muster is running at {}. Start one with `muster run`, or name another with --address",
        where));
  }
  if (reply.status == 0) {
    throw Unavailable(fmt::format(
        "no answer from {}: {}. If `muster run` has crashed, run it again, and it will adopt what "
        "still serves",
        where, cause));
  }
  if (reply.status == 401 || reply.status == 403) {
    throw CodedError(ExitCode::kTokenRefused,
                     fmt::format("the Muster at {} {}. Set {} to its token, or put that in {}",
                                 where, reply.status == 401 ? "needs a token" : "refused the token",
                                 service::kTokenVariable, service::TokenFile().string()));
  }
  if (reply.status == 404) throw NotFound(cause);
  if (reply.status == 503) throw Unavailable(cause);
  throw Error(cause.empty() ? fmt::format("{} answered with status {}", where, reply.status)
                            : cause);
}

}  // namespace muster::cli
