#include <atomic>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "kube/election.h"
#include "kube/watch.h"
#include "lab_space.h"
#include "run_until.h"

namespace muster::kube {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;

class ApiTest : public testing::Test {
 protected:
  Election Stand(Client& through, const std::string& name, Duration duration) {
    return {through,
            {.lease = "lead",
             .identity = name,
             .on_won = [=, this] { told.push_back(name + " won"); },
             .on_lost = [=, this] { told.push_back(name + " lost"); },
             .duration = duration,
             .give_up_after = duration * 2 / 3,
             .retry_every = Duration(200)}};
  }

  bool AwaitNews(std::size_t count) {
    return RunUntil(loop, [&] { return told.size() >= count; });
  }

  Json Lease() { return client.Call(client.In(kLease).Get("lead")).Object()["spec"]; }

  LabSpace space;
  net::Loop loop;
  Client client{loop, space.credentials()};
  std::atomic<bool> cut = false;
  FaultyPath path{space, [this](const Heard&) {
                    return cut ? FaultyPath::Fault::kLoseRequest : FaultyPath::Fault::kNone;
                  }};
  Client far_client{loop, path.credentials()};
  std::vector<std::string> told;
};

TEST_F(ApiTest, AWatchFollowsItsSelectorAcrossStreams) {
  const Collection maps = client.In(kConfigMap);
  const auto put = [&](const char* name, const char* colour) {
    client.Call(maps.Apply({{"metadata", Metadata(name, {{"colour", colour}}, {})}})).Check("put");
  };
  put("a", "red");
  put("b", "blue");
  Watch watch(client, {.collection = maps,
                       .selector = SelectLabels({{"colour", "red"}}),
                       .metadata_only = true,
                       .on_changed = [&](const Json& map) { told.push_back(NameOf(map)); },
                       .on_deleted = [&](const Json& map) { told.push_back("no " + NameOf(map)); },
                       .span = seconds(1)});
  watch.ListNow();
  put("b", "red");
  const Time later = loop.Now() + seconds(2);
  ASSERT_TRUE(RunUntil(loop, [&] { return loop.Now() > later; }));
  put("a", "blue");
  EXPECT_TRUE(client.Call(maps.Delete("b", {.uid = "another"})).conflict());
  EXPECT_TRUE(client.Call(maps.Delete("b")).ok());
  ASSERT_TRUE(AwaitNews(4));
  EXPECT_THAT(told, ElementsAre("a", "b", "no a", "no b"));
}

TEST_F(ApiTest, AnApplyKeepsEveryCharacterAndACreateFindsItsNameTaken) {
  const Collection maps = client.In(kConfigMap);
  const Json map{{"metadata", {{"name", "odd"}}},
                 {"data", {{"text", "\x7F \u0080 \u0085 \u2028 \uFFFF \U0001F600"}}}};
  EXPECT_EQ(client.Call(maps.Apply(map)).Object()["data"], map["data"]);
  EXPECT_TRUE(client.Call(MetadataOnly(maps.Create(map))).name_taken());
}

TEST_F(ApiTest, AReleasedLeasePassesOnWithoutTheWait) {
  Election first = Stand(client, "a", std::chrono::hours(1));
  ASSERT_TRUE(AwaitNews(1));
  const Election second = Stand(far_client, "b", std::chrono::hours(1));
  ASSERT_TRUE(RunUntil(loop, [&] { return path.heard().size() > 3; }));
  EXPECT_FALSE(second.leading());
  first.Release();
  ASSERT_TRUE(AwaitNews(2));
  EXPECT_THAT(told, ElementsAre("a won", "b won"));
  EXPECT_FALSE(first.leading());
  EXPECT_EQ(Lease()["leaseTransitions"], 1);
}

TEST_F(ApiTest, ALeaderThatIsCutOffStopsBeforeItsSuccessorStarts) {
  const Election first = Stand(far_client, "a", seconds(6));
  ASSERT_TRUE(AwaitNews(1));
  const Election second = Stand(client, "b", seconds(6));
  cut = true;
  ASSERT_TRUE(AwaitNews(3));
  EXPECT_THAT(told, ElementsAre("a won", "a lost", "b won"));
}

TEST_F(ApiTest, ALoneLeaderWinsAgainAfterAnOutage) {
  const Election only = Stand(far_client, "a", seconds(4));
  ASSERT_TRUE(AwaitNews(1));
  cut = true;
  ASSERT_TRUE(AwaitNews(2));
  cut = false;
  ASSERT_TRUE(AwaitNews(3));
  EXPECT_THAT(told, ElementsAre("a won", "a lost", "a won"));
  EXPECT_EQ(Lease()["leaseTransitions"], 0);
}

}  // namespace
}  // namespace muster::kube
