#include "gateway/parser.h"

#include <random>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "gateway/limits.h"

namespace muster::gateway {
namespace {

const std::string kPost = "POST / HTTP/1.1\r\nHost: a\r\n";
const std::string kChunked = kPost + "Transfer-Encoding: chunked\r\n\r\n";

// Feeds the pieces as a connection would. Gives "METHOD target headers body" for a whole request,
// the status for a fault, and "more" otherwise.
std::string Parse(const std::vector<std::string>& pieces, Coding coding = Coding::kPlain) {
  RequestParser parser;
  std::string unused;
  std::string body;
  for (const std::string& piece : pieces) {
    unused += piece;
    if (!parser.head_done()) unused.erase(0, parser.ReadHead(unused));
    if (parser.head_done()) unused.erase(0, parser.ReadBody(unused, body, coding));
    if (const auto& fault = parser.fault()) return std::to_string(fault->status);
  }
  if (!parser.done()) return "more";
  const Head& head = parser.head();
  return fmt::format("{} {} {} {}", head.method, head.target, head.headers().size(), body);
}

std::vector<std::string> Cut(const std::string& text, std::mt19937& random, std::size_t longest) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < text.size(); start += pieces.back().size()) {
    pieces.push_back(text.substr(start, 1 + (random() % longest)));
  }
  return pieces;
}

const std::vector<std::pair<std::string, std::string>> kCases = {
    {"GET /a?b HTTP/1.1\r\nHost: a\r\nEmpty:\r\n\r\n", "GET /a?b 2 "},
    {"\r\n\r\nGET / HTTP/1.0\r\n\r\n", "GET / 0 "},
    {kPost + "content-length: 5\r\n\r\nhelloGET /next", "POST / 2 hello"},
    {kChunked + "2;a=\"b\"\r\nhe\r\n03\r\nllo\r\n0\r\n\r\n", "POST / 2 hello"},
    {kChunked + "1\r\nx\r\n0\r\nHost: trailer\r\n\r\n", "POST / 2 x"},
    {kChunked + "0\r\n\r\n", "POST / 2 "},
    {kPost + "Content-Length: 5\r\n\r\nhell", "more"},
    {kPost + "Host: b\r\n\r\n", "400"},
    {"GET /%C3%A9 HTTP/1.1\r\nHost: [::1]:80\r\n\r\n", "GET /%C3%A9 1 "},
    {"GET / HTTP/1.1\r\nHost: a b/c\r\n\r\n", "400"},
    {"GET /?q=\xc3\xa9 HTTP/1.1\r\nHost: a\r\n\r\n", "400"},
    {"GET /\x7f HTTP/1.1\r\nHost: a\r\n\r\n", "400"},
    {"GET /\t HTTP/1.1\r\nHost: a\r\n\r\n", "400"},
    {kPost + "Folded: a\r\n b\r\n\r\n", "400"},
    {kPost + "Bare: a\rb\r\n\r\n", "400"},
    {kPost + "Bare: a\nb: c\r\n\r\n", "400"},
    {kPost + "Content-Length: -1\r\n\r\n", "400"},
    {kPost + "Content-Length: +1\r\n\r\nx", "400"},
    {kPost + "Content-Length: 1, 1\r\n\r\nx", "400"},
    {kPost + "Content-Length: 1\r\nContent-Length: 1\r\n\r\nx", "400"},
    {kPost + "Content-Length: 18446744073709551617\r\n\r\nx", "400"},
    {kPost + "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n", "400"},
    {kPost + "Transfer-Encoding: identity\r\nContent-Length: 1\r\n\r\nx", "400"},
    {kPost + "Transfer-Encoding: gzip, chunked\r\n\r\n", "400"},
    {kPost + "Transfer-Encoding: chunked, gzip\r\n\r\n", "400"},
    {kPost + "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
    {"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
    {kChunked + "0x2\r\nhi\r\n0\r\n\r\n", "400"},
    {kChunked + "2\nhi\r\n0\r\n\r\n", "400"},
    {kChunked + "10000000000000002\r\nhi\r\n0\r\n\r\n", "400"},
    {kChunked + "2\r\nhi..0\r\n\r\n", "400"},
};

TEST(Parser, GivesTheSameResultHoweverTheBytesAreCut) {
  std::mt19937 random(1);
  for (const auto& [text, expected] : kCases) {
    ASSERT_EQ(Parse({text}), expected) << text;
    for (std::size_t cut = 1; cut < text.size(); ++cut) {
      ASSERT_EQ(Parse({text.substr(0, cut), text.substr(cut)}), expected) << text << " at " << cut;
    }
    for (std::size_t round = 0; round < 100; ++round) {
      ASSERT_EQ(Parse(Cut(text, random, 1 + (round % 10))), expected) << text;
    }
  }
}

TEST(Parser, TheHeadLimitIsExact) {
  std::mt19937 random(1);
  const auto head_of = [](std::size_t size) {
    const std::string frame = kPost + "A: " + std::string(size / 2, 'a') + "\r\nB: ";
    return frame + std::string(size - frame.size() - 4, 'b') + "\r\n\r\n";
  };
  for (const std::size_t longest : {std::size_t{500}, 100 * kMaxHeadBytes}) {
    EXPECT_EQ(Parse(Cut(head_of(kMaxHeadBytes), random, longest)), "POST / 3 ");
    EXPECT_EQ(Parse(Cut(head_of(kMaxHeadBytes + 1), random, longest)), "431");
  }
}

TEST(Parser, NothingEndlessIsBuffered) {
  std::mt19937 random(1);
  const std::string endless(2 * kMaxHeadBytes, 'a');
  std::string empty_lines;
  while (empty_lines.size() <= kMaxHeadBytes) empty_lines += "\r\n";
  EXPECT_EQ(Parse(Cut("GET /" + endless, random, 5000)), "414");
  EXPECT_EQ(Parse(Cut(empty_lines, random, 5000)), "414");
  EXPECT_EQ(Parse(Cut(kChunked + "1;" + endless, random, 5000)), "400");
  EXPECT_EQ(Parse(Cut(kChunked + "0\r\nTrailer: " + endless, random, 5000)), "400");
}

TEST(Parser, WritesChunksAnewWithoutExtensionsOrTrailers) {
  EXPECT_EQ(Parse({kChunked + "00B;x\r\nhello", " world\r\n0\r\nT: t\r\n\r\n"}, Coding::kChunked),
            "POST / 2 5\r\nhello\r\n6\r\n world\r\n0\r\n\r\n");
}

TEST(Parser, TakesRepliesThatSimpleServersWrite) {
  for (const std::string text :
       {"HTTP/1.1 200\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok",
        "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n"
        "2\r\nok\r\n0\r\n\r\n"}) {
    for (std::size_t cut = 1; cut < text.size(); ++cut) {
      ReplyParser parser;
      std::string unused;
      std::string body;
      for (const std::string& piece : {text.substr(0, cut), text.substr(cut)}) {
        unused += piece;
        if (!parser.head_done()) unused.erase(0, parser.ReadHead(unused));
        if (parser.head_done()) unused.erase(0, parser.ReadBody(unused, body, Coding::kPlain));
        ASSERT_FALSE(parser.fault()) << text << " at " << cut;
      }
      EXPECT_TRUE(parser.done());
      EXPECT_EQ(parser.head().status, 200);
      EXPECT_FALSE(parser.head().keep_alive);
      EXPECT_EQ(body, "ok");
    }
  }
}

TEST(Parser, ClosingEndsOnlyAReplyThatHasNoLength) {
  for (const std::string framing :
       {"", "Content-Length: 9\r\n", "Transfer-Encoding: chunked\r\n"}) {
    ReplyParser parser;
    std::string body;
    parser.ReadHead("HTTP/1.1 200 OK\r\n" + framing + "\r\n");
    parser.ReadEnd(body, Coding::kChunked);
    EXPECT_EQ(parser.done(), framing.empty());
    EXPECT_EQ(body, framing.empty() ? "0\r\n\r\n" : "");
  }
}

}  // namespace
}  // namespace muster::gateway
