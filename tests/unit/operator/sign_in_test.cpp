#include "operator/sign_in.h"

#include <gtest/gtest.h>

namespace muster::service {
namespace {

constexpr Time kIssued{Duration(1'000'000)};

TEST(SignIn, ATicketWorksOnceAndSoon) {
  SignIn sign_in("token");
  const std::string prompt = sign_in.NewTicket(kIssued);
  const std::string late = sign_in.NewTicket(kIssued);

  EXPECT_FALSE(sign_in.Redeem("", kIssued));
  EXPECT_FALSE(sign_in.IsSession(prompt, kIssued));
  EXPECT_TRUE(sign_in.Redeem(prompt, kIssued + SignIn::kTicketLife - Duration(1)));
  EXPECT_FALSE(sign_in.Redeem(prompt, kIssued));
  EXPECT_FALSE(sign_in.Redeem(late, kIssued + SignIn::kTicketLife));
}

TEST(SignIn, OnlyTheLatestTicketsAreKept) {
  SignIn sign_in("token");
  const std::string first = sign_in.NewTicket(kIssued);
  const std::string second = sign_in.NewTicket(kIssued);
  for (std::size_t count = 2; count <= SignIn::kMaxTickets; ++count) {
    EXPECT_NE(sign_in.NewTicket(kIssued), first);
  }

  EXPECT_FALSE(sign_in.Redeem(first, kIssued));
  EXPECT_TRUE(sign_in.Redeem(second, kIssued));
}

TEST(SignIn, ASessionOutlivesItsIssuerButNotItsTimeOrTheToken) {
  const std::string session = SignIn("token").NewSession(kIssued);

  EXPECT_TRUE(SignIn("token").IsSession(session, kIssued + SignIn::kSessionLife - Duration(1)));
  EXPECT_FALSE(SignIn("token").IsSession(session, kIssued + SignIn::kSessionLife));
  EXPECT_FALSE(SignIn("another").IsSession(session, kIssued));
}

TEST(SignIn, AnEditedSessionIsNone) {
  const SignIn sign_in("token");
  const std::string session = sign_in.NewSession(kIssued);

  for (std::size_t index = 0; index < session.size(); ++index) {
    std::string edited = session;
    edited[index] = edited[index] == '9' ? '8' : '9';
    EXPECT_FALSE(sign_in.IsSession(edited, kIssued)) << edited;
    EXPECT_FALSE(sign_in.IsSession(session.substr(0, index), kIssued));
  }
}

}  // namespace
}  // namespace muster::service
