#include "runner/output_feed.h"

#include <gtest/gtest.h>

namespace muster::runner {
namespace {

using protocol::Printed;

TEST(OutputFeed, GivesEachByteOnceAndNeverHalfACharacter) {
  OutputFeed feed;
  feed.Add("a\xE2\x82");
  EXPECT_EQ(feed.Take(false), (Printed{0, 1, "a"}));
  EXPECT_EQ(feed.Take(false), std::nullopt);
  feed.Add("\xAC\xC3");
  EXPECT_EQ(feed.Take(false), (Printed{1, 4, "€"}));
  EXPECT_EQ(feed.Take(true), (Printed{4, 5, "\xC3"}));
}

TEST(OutputFeed, KeepsOnlyTheEndOfAFlood) {
  OutputFeed feed;
  feed.Add(std::string(10, 'a') + std::string(OutputFeed::kMaxPieceBytes, 'b'));
  const Printed piece = feed.Take(false).value();
  EXPECT_EQ(piece.from, 10);
  EXPECT_EQ(piece.text, std::string(OutputFeed::kMaxPieceBytes, 'b'));
}

}  // namespace
}  // namespace muster::runner
