#include "gateway/prefix_map.h"

#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace muster::gateway {
namespace {

// "app|prefix|rest", where each application is named after its prefix.
std::string Match(const std::vector<std::string>& prefixes, std::string_view path) {
  std::vector<protocol::AppRoute> routes;
  routes.reserve(prefixes.size());
  for (const std::string& prefix : prefixes) routes.push_back({.prefix = prefix, .app = prefix});
  const PrefixMap map(routes);
  const auto match = map.Match(path);
  return match ? fmt::format("{}|{}|{}", match->route->app, match->prefix, match->rest) : "none";
}

TEST(PrefixMap, MatchesWholeSegments) {
  EXPECT_EQ(Match({"/a"}, "/a"), "/a|/a|");
  EXPECT_EQ(Match({"/a"}, "/a/"), "/a|/a|/");
  EXPECT_EQ(Match({"/a"}, "/a/b"), "/a|/a|/b");
  EXPECT_EQ(Match({"/a"}, "/ab"), "none");
  EXPECT_EQ(Match({"/a"}, "//a"), "none");
  EXPECT_EQ(Match({"/a"}, "/"), "none");
  EXPECT_EQ(Match({}, "/"), "none");
}

TEST(PrefixMap, TakesTheLongest) {
  const std::vector<std::string> prefixes = {"/", "/a", "/a/b/c"};
  EXPECT_EQ(Match(prefixes, "/"), "/||/");
  EXPECT_EQ(Match(prefixes, "/ab/c"), "/||/ab/c");
  EXPECT_EQ(Match(prefixes, "/a/b"), "/a|/a|/b");
  EXPECT_EQ(Match(prefixes, "/a/b/c/d"), "/a/b/c|/a/b/c|/d");
}

TEST(PrefixMap, ComparesDecodedAndLeavesTheRestAsSent) {
  EXPECT_EQ(Match({"/café"}, "/caf%c3%a9/a%2Fb"), "/café|/caf%C3%A9|/a%2Fb");
  EXPECT_EQ(Match({"/a+b"}, "/%61+b"), "/a+b|/a+b|");
  EXPECT_EQ(Match({"/", "/a"}, "/%zz/%"), "/||/%zz/%");
}

TEST(PrefixMap, APrefixCannotBreakOutOfItsHeader) {
  EXPECT_EQ(Match({"/a\r\nb"}, "/a%0D%0Ab"), "/a\r\nb|/a%0D%0Ab|");
}

}  // namespace
}  // namespace muster::gateway
