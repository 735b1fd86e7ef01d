#include "gateway/rewrite.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/access_log.h"

namespace muster::gateway {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// As if the route's prefix were "/p".
std::string Forwarded(const std::string& text) {
  RequestParser parser;
  parser.ReadHead(text + "\r\n");
  const Target target = SplitTarget(parser.head().target).value();
  return RewriteRequest(parser.head(), {.target = target,
                                        .match = {.prefix = "/p", .rest = target.path.substr(2)},
                                        .client_address = "::1",
                                        .request_id = "id"});
}

std::string Relayed(const std::string& text, Coding coding = Coding::kPlain) {
  ReplyParser parser;
  parser.ReadHead(text + "\r\n");
  std::string out;
  RewriteReply(parser.head(), {.request_id = "id", .date = "today", .coding = coding}, out);
  return out;
}

TEST(SplitTarget, TakesPathsAndHttpUrlsOnly) {
  const Target url = SplitTarget("HTTP://host:80?a/b").value();
  EXPECT_EQ(url.authority, "host:80");
  EXPECT_EQ(url.path, "/");
  EXPECT_EQ(url.query, "?a/b");
  EXPECT_EQ(SplitTarget("/a?b=http://c").value().path, "/a");
  for (const char* bad :
       {"", "*", "http", "host:443", "ftp://a/", "http:///a", "http://u@h/", "http://a\\b/"}) {
    EXPECT_FALSE(SplitTarget(bad)) << bad;
  }
}

TEST(RewriteRequest, StripsThePrefixAndSaysWhenNothingFollowedIt) {
  EXPECT_EQ(Forwarded("PUT /p?q HTTP/1.1\r\nhost: h\r\nA:  b \r\nContent-Length: 007\r\n"),
            "PUT /?q HTTP/1.1\r\nHost: h\r\nA: b\r\nX-Forwarded-For: ::1\r\n"
            "X-Forwarded-Proto: http\r\nX-Forwarded-Prefix: /p\r\nX-Muster-Bare-Prefix: 1\r\n"
            "X-Request-ID: id\r\nContent-Length: 7\r\n");
  EXPECT_THAT(Forwarded("GET /p/ HTTP/1.0\r\n"), Not(HasSubstr("Bare")));
}

TEST(RewriteRequest, AUrlOverridesHost) {
  EXPECT_THAT(Forwarded("GET http://real/p/a HTTP/1.1\r\nHost: other\r\n"),
              StartsWith("GET /a HTTP/1.1\r\nHost: real\r\nX-"));
}

TEST(RewriteRequest, ClientsCannotSetOrRemoveOurHeaders) {
  const std::string start = "POST /p/ HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n";
  for (const char* header :
       {"x-forwarded-prefix: /e", "X_Forwarded_Prefix: /e", "X-Muster-Bare-Prefix: 1",
        "X-Muster-Refused: 1", "Connection: Host, Content-Length, X-Forwarded-Prefix",
        "TE: trailers", "Connection: close\r\nConnection: a,B\r\nb: 1\r\nA: 2"}) {
    EXPECT_EQ(Forwarded(start + header + "\r\n"), Forwarded(start)) << header;
  }
}

TEST(RewriteRequest, KeepsWhatEarlierProxiesSaid) {
  EXPECT_THAT(Forwarded("GET /p HTTP/1.0\r\nX-Forwarded-For: a, b\r\nX-Forwarded-For: c\r\n"
                        "X-Forwarded-Proto: https\r\n"),
              HasSubstr("X-Forwarded-For: a, b, c, ::1\r\nX-Forwarded-Proto: https\r\n"));
}

TEST(RewriteReply, StatesFramingAnewAndAddsADateOnlyIfThereIsNone) {
  EXPECT_EQ(Relayed("HTTP/1.0 200 Fine\r\nDate: then\r\nConnection: close\r\n", Coding::kChunked),
            "HTTP/1.1 200 Fine\r\nDate: then\r\nX-Request-ID: id\r\n"
            "Transfer-Encoding: chunked\r\n\r\n");
  EXPECT_EQ(Relayed("HTTP/1.1 204 \r\nContent-Length: 0\r\nA: b\r\n c\r\n"),
            "HTTP/1.1 204 \r\nA: b c\r\nDate: today\r\nX-Request-ID: id\r\n\r\n");
}

TEST(FormatAccess, WritesOneBoundedLine) {
  std::string line;
  FormatAccess(Time(Duration(86'400'007)),
               {.client = "::1",
                .request_id = "a\nb\x1b",
                .method = "GET",
                .path = "/\"\xff",
                .status = 200,
                .bytes = 12,
                .took = std::chrono::microseconds(1050),
                .app = "café"},
               line);
  EXPECT_EQ(line,
            R"(1970-01-02T00:00:00.007Z ::1 "a\nb\x1b" "café" "GET" "/\"\xff" 200 12 1.050ms -)"
            "\n");
  FormatAccess({}, {.path = std::string(60'000, 'a')}, line);
  EXPECT_LT(line.size(), 2000);
}

}  // namespace
}  // namespace muster::gateway
