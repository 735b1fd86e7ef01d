#include "kube/watch.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "../run_until.h"
#include "base/error.h"
#include "fake_api.h"

namespace muster::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kSilent = Answer::Then::kFallSilent;

std::string Item(const char* name, int version, const char* uid = "u") {
  return fmt::format(R"({{"metadata":{{"name":"{}","uid":"{}","resourceVersion":"{}"}}}})", name,
                     uid, version);
}

Answer Page(int version, const std::vector<std::string>& items, const char* next = "") {
  return {.chunks = {fmt::format(
              R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version,
              next, fmt::join(items, ","))}};
}

std::string Event(const char* type, const std::string& object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

class WatchTest : public testing::Test {
 protected:
  void Start(std::vector<Answer> answers, Duration span = std::chrono::minutes(1)) {
    api.emplace(InTurn(std::move(answers)));
    client.emplace(loop, api->credentials());
    watch.emplace(
        *client,
        WatchOptions{
            .collection = client->In(kPod),
            .on_changed = [&](const Json& pod) { Tell(NameOf(pod) + "@" + VersionOf(pod)); },
            .on_deleted = [&](const Json& pod) { Tell("no " + NameOf(pod)); },
            .on_contact = [&](bool in_touch) { Tell(in_touch ? "in touch" : "out of touch"); },
            .span = span});
  }

  void Tell(const std::string& news) {
    told.push_back(news);
    if (news == last_straw) watch.reset();
  }

  bool Await(const std::string& news) {
    return RunUntil(loop, [&] { return std::ranges::count(told, news) > 0; });
  }

  std::optional<FakeApi> api;
  net::Loop loop;
  std::optional<Client> client;
  std::optional<Watch> watch;
  std::vector<std::string> told;
  std::string last_straw;
};

TEST_F(WatchTest, ListsInPagesAndFollowsLinesHoweverTheyAreCut) {
  const std::string events = Event("MODIFIED", Item("a", 6)) + Event("DELETED", Item("b", 7));
  Start({Page(5, {Item("a", 1)}, "more"),
         Page(5, {Item("b", 2)}),
         {.chunks = {events.substr(0, 9), events.substr(9)}, .then = kSilent}});
  ASSERT_TRUE(Await("no b"));
  EXPECT_THAT(told, ElementsAre("a@1", "b@2", "in touch", "a@6", "no b"));
  EXPECT_THAT(api->heard()[1].target, HasSubstr("continue=more"));
  EXPECT_THAT(api->heard()[2].target, HasSubstr("resourceVersion=5"));
}

TEST_F(WatchTest, AfterExpiryTellsOnlyWhatDiffers) {
  Start({Page(5, {Item("same", 1), Item("gone", 2), Item("reused", 3)}),
         {.chunks = {Event("ERROR", R"({"code":410})")}, .then = kSilent},
         Page(9, {Item("same", 1), Item("reused", 8, "other")}),
         {.status = 410},
         Page(12, {Item("same", 11), Item("reused", 8, "other")})});
  ASSERT_TRUE(Await("same@11"));
  EXPECT_THAT(told, ElementsAre("same@1", "gone@2", "reused@3", "in touch", "no gone", "no reused",
                                "reused@8", "same@11"));
}

TEST_F(WatchTest, ListsAgainIfTheServerHasGoneBackInTime) {
  Start({Page(9, {Item("a", 9)}), {.status = 504}, Page(3, {Item("a", 2)})});
  ASSERT_TRUE(Await("a@2"));
}

TEST_F(WatchTest, AListThatExpiresHalfWayStartsOver) {
  Start({Page(5, {Item("stale", 1)}, "more"), {.status = 410}, Page(9, {Item("a", 8)})});
  ASSERT_TRUE(Await("in touch"));
  EXPECT_THAT(told, ElementsAre("a@8", "in touch"));
}

TEST_F(WatchTest, LeavesASilentStreamAndResumesFromItsBookmark) {
  std::vector<Answer> answers(30, {.chunks = {Event("ADDED", Item("a", 8))}, .then = kSilent});
  answers[0] = Page(5, {});
  answers[1].chunks = {Event("BOOKMARK", Item("", 7))};
  Start(answers, std::chrono::seconds(2));
  ASSERT_TRUE(Await("a@8"));
  EXPECT_THAT(told, ElementsAre("in touch", "out of touch", "in touch", "a@8"));
  EXPECT_THAT(api->heard()[2].target, HasSubstr("resourceVersion=7"));
}

TEST_F(WatchTest, WaitsOutThrottlingAndSaysWhy) {
  Start({Page(5, {}),
         {.status = 429, .chunks = {R"({"message":"too many"})"}, .headers = "Retry-After: 1\r\n"},
         {.chunks = {Event("ADDED", Item("a", 6))}, .then = kSilent}});
  const Time start = loop.Now();
  ASSERT_TRUE(Await("out of touch"));
  EXPECT_EQ(watch->trouble(), "cannot watch pods: too many");
  ASSERT_TRUE(Await("a@6"));
  EXPECT_GE(loop.Now() - start, std::chrono::seconds(1));
  EXPECT_TRUE(watch->in_touch());
}

TEST_F(WatchTest, CanListBeforeTheLoopRuns) {
  Start({{.status = 403}, Page(5, {Item("a", 1)}), {.chunks = {Event("ADDED", Item("b", 6))}}});
  EXPECT_THROW(watch->ListNow(), Error);
  EXPECT_FALSE(watch->listed());
  watch->ListNow();
  EXPECT_THAT(told, ElementsAre("a@1", "in touch"));
  EXPECT_TRUE(Await("b@6"));
}

TEST_F(WatchTest, MayBeDestroyedByItsCallback) {
  last_straw = "a@6";
  Start({Page(5, {}), {.chunks = {Event("ADDED", Item("a", 6)) + Event("ADDED", Item("b", 7))}}});
  ASSERT_TRUE(Await("a@6"));
  EXPECT_THAT(told, ElementsAre("in touch", "a@6"));
}

}  // namespace
}  // namespace muster::kube
