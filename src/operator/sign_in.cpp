#include "operator/sign_in.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "base/digest.h"

namespace muster::service {

std::string SignIn::NewTicket(Time now) {
  if (tickets_.size() >= kMaxTickets) tickets_.pop_front();
  tickets_.push_back({.secret = RandomHex(16), .expiry = now + kTicketLife});
  return tickets_.back().secret;
}

bool SignIn::Redeem(std::string_view ticket, Time now) {
  const auto found = std::ranges::find_if(
      tickets_, [&](const Ticket& known) { return SecretsEqual(ticket, known.secret); });
  if (found == tickets_.end()) return false;
  const bool valid = now < found->expiry;
  tickets_.erase(found);
  return valid;
}

// A session is "EXPIRY.NONCE.SIGNATURE".
std::string SignIn::NewSession(Time now) const {
  const Time expiry = now + kSessionLife;
  return Sealed(fmt::format("{}.{}", expiry.time_since_epoch().count(), RandomHex(8)));
}

bool SignIn::IsSession(std::string_view credential, Time now) const {
  const std::string_view claim = credential.substr(0, credential.rfind('.'));
  if (!SecretsEqual(credential, Sealed(claim))) return false;
  Duration::rep expiry = 0;
  std::from_chars(claim.data(), claim.data() + claim.size(), expiry);
  return now < Time(Duration(expiry));
}

std::string SignIn::Sealed(std::string_view claim) const {
  return fmt::format("{}.{}", claim, Sign(token_, fmt::format("dashboard session 1: {}", claim)));
}

}  // namespace muster::service
