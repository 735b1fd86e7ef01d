// Calls to a running Muster's control API.
#pragma once

#include <optional>
#include <string>

#include "cli/exit_code.h"
#include "net/http_client.h"
#include "operator/api_types.h"

namespace muster::cli {

namespace api = service::api;

// Muster is there but cannot answer just now, as while one of its processes restarts.
class Unavailable : public CodedError {
 public:
  explicit Unavailable(const std::string& message) : CodedError(ExitCode::kUnreachable, message) {}
};

// Nothing listens at the address.
class NotRunning : public CodedError {
 public:
  explicit NotRunning(const std::string& message) : CodedError(ExitCode::kUnreachable, message) {}
};

class NotFound : public CodedError {
 public:
  explicit NotFound(const std::string& message) : CodedError(ExitCode::kNotFound, message) {}
};

// A route under /api/muster/v1.
std::string MusterRoute(std::string_view route);

// MUSTER_ADDRESS, or empty.
std::string AddressFromEnvironment();

class Client {
 public:
  // An empty `address` is the local default.
  explicit Client(const std::string& address);

  // These return the reply's body, and throw Error with the cause unless the status is 200.
  [[nodiscard]] std::string Get(const std::string& target, Duration timeout = kGetTimeout) const;
  std::string Change(const std::string& method, const std::string& target,
                     std::string body = "") const;

  // "http://HOST:PORT".
  [[nodiscard]] std::string Url() const { return "http://" + net::ToString(address_); }

  // Needs no token.
  void CheckHealth(Duration timeout = kGetTimeout) const;

  [[nodiscard]] api::Status Status(Duration timeout = kGetTimeout) const;
  [[nodiscard]] api::History History() const;

  // Longer than the operator waits for a controller, so that we hear its reason.
  static constexpr Duration kGetTimeout = std::chrono::seconds(15);

 private:
  [[nodiscard]] std::string Call(net::HttpCallOptions options) const;

  net::Address address_;
};

}  // namespace muster::cli
