#include "gateway/grpc_wire.h"

#include <array>
#include <string>

#include <gtest/gtest.h>

namespace muster::gateway {
namespace {

std::string FrameOfTrailers(const std::string& lines) {
  return std::string("\x80\0\0\0", 4) + static_cast<char>(lines.size()) + lines;
}

std::string TakeAll(GrpcReply& reply) {
  std::string taken;
  std::array<char, 7> buffer{};
  while (const std::size_t size = reply.Take(buffer)) taken.append(buffer.data(), size);
  return taken;
}

TEST(GrpcWireTest, SeparatesMessagesFromTrailersWhereverTheReplyIsCut) {
  const std::string messages =
      FrameOfStrings({}) + FrameOfStrings({FrameOfTrailers("grpc-status: 9\r\n")});
  const std::string whole = messages + FrameOfTrailers("grpc-status: 3\r\na: b: c\r\n") + "junk";
  for (std::size_t piece = 1; piece <= whole.size(); ++piece) {
    GrpcReply reply;
    std::string taken;
    for (std::size_t start = 0; start < whole.size(); start += piece) {
      reply.input() += whole.substr(start, piece);
      taken += TakeAll(reply);
    }
    reply.End({GrpcCode::kInternal});
    EXPECT_EQ(taken, messages);
    ASSERT_TRUE(reply.drained());
    EXPECT_EQ(*reply.trailers(), (Metadata{{"grpc-status", "3"}, {"a", "b: c"}}));
  }
}

TEST(GrpcWireTest, AFailureFollowsTheMessagesThatCame) {
  GrpcReply reply;
  reply.input() = FrameOfStrings({"a"}) + "\x80";
  reply.End({GrpcCode::kUnavailable, "100% ü\n"});
  EXPECT_FALSE(reply.drained());
  EXPECT_EQ(TakeAll(reply), FrameOfStrings({"a"}));
  EXPECT_EQ(ValueOf(*reply.trailers(), "grpc-message"), "100%25 %C3%BC%0A");
  EXPECT_EQ(HttpStatusOf(*reply.trailers()), 503);
}

TEST(GrpcWireTest, BadTrailersAreAnInternalError) {
  for (const std::string& frame :
       {FrameOfTrailers(""), FrameOfTrailers("a: b\r\n"), FrameOfTrailers("grpc-status: 0\r\na"),
        std::string("\x80\xff\xff\xff\xff")}) {
    GrpcReply reply;
    reply.input() = frame;
    ASSERT_TRUE(reply.drained());
    EXPECT_EQ(ValueOf(*reply.trailers(), "grpc-status"), "13");
  }
}

TEST(GrpcWireTest, ALongStringHasALengthOfSeveralBytes) {
  const std::string value(300, 'x');
  EXPECT_EQ(FrameOfStrings({value}), std::string("\0\0\0\x01\x2f\x0a\xac\x02", 8) + value);
}

TEST(GrpcWireTest, AShortenedMessageEndsOnAWholeCharacterThatIsNoSpace) {
  const std::string start(1022, 'x');
  const Metadata trailers = TrailersOf({GrpcCode::kInternal, start + " \u20ac"});
  EXPECT_EQ(ValueOf(trailers, "grpc-message"), start);
}

TEST(GrpcWireTest, ReadsTimeouts) {
  EXPECT_EQ(ParseGrpcTimeout("2H"), std::chrono::hours(2));
  EXPECT_EQ(ParseGrpcTimeout("250m"), Duration(250));
  EXPECT_EQ(ParseGrpcTimeout("1n"), Duration(1));
  EXPECT_EQ(ParseGrpcTimeout("99999999H"), std::chrono::hours(24 * 365));
  for (const char* text : {"", "S", "5", "-5S", "5x", "5 S", "99999999999S"}) {
    EXPECT_EQ(ParseGrpcTimeout(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace muster::gateway
