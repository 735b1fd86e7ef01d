// Lets a browser in without giving it the token. The token buys a ticket, which may travel in a
// link, and either buys a session. Does no I/O.
#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"

namespace muster::service {

class SignIn {
 public:
  static constexpr Duration kTicketLife = std::chrono::minutes(2);
  static constexpr Duration kSessionLife = std::chrono::hours(12);
  static constexpr std::size_t kMaxTickets = 64;  // Past that, the oldest is void.

  explicit SignIn(std::string token) : token_(std::move(token)) {}

  [[nodiscard]] std::string NewTicket(Time now);

  // True at most once for a ticket.
  [[nodiscard]] bool Redeem(std::string_view ticket, Time now);

  // Signed with the token and stored nowhere: it outlives the operator, and ends with the token.
  [[nodiscard]] std::string NewSession(Time now) const;
  [[nodiscard]] bool IsSession(std::string_view credential, Time now) const;

 private:
  struct Ticket {
    std::string secret;
    Time expiry;
  };

  [[nodiscard]] std::string Sealed(std::string_view claim) const;

  std::string token_;
  std::deque<Ticket> tickets_;  // Oldest first.
};

}  // namespace muster::service
