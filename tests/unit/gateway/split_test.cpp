// How the dispatcher shares requests between clusters. Epoch 1 is in "main" and 2 in "next".

#include <gmock/gmock.h>

#include "dispatcher_fixture.h"

namespace muster::gateway {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class SplitTest : public DispatcherTest {
 protected:
  void Share(int percent) {
    Split({.active = "main", .pending = "next", .pending_percent = percent});
  }

  // Who served each of some requests in a row. It is 0 for one that found no route.
  std::vector<Epoch> Servers(int count, const std::string& path = "/") {
    std::vector<Epoch> epochs;
    for (int sent = 0; sent < count; ++sent) {
      epochs.push_back(Submit(path).epoch());
      Serve(requests.back());
    }
    return epochs;
  }

  void Forget() {
    dispatcher.ForgetUnnamed([](const ClusterId& id) { return id == "spared"; }, now);
  }
};

TEST_F(SplitTest, EveryShareIsExactAndNeverAWholeRequestOff) {
  Route({1});
  Route({2}, 1, "next");
  for (int percent = 0; percent <= 100; ++percent) {
    Share(percent);
    int to_pending = 0;
    for (int sent = 1; const Epoch epoch : Servers(100)) {
      if (epoch == 2) ++to_pending;
      ASSERT_EQ(to_pending, sent++ * percent / 100) << percent;
    }
  }
}

TEST_F(SplitTest, ApplicationsThatAlternateEachGetTheirShare) {
  apps = {{.prefix = "/a", .app = "a"}, {.prefix = "/b", .app = "b"}};
  Route({1});
  Route({2}, 1, "next");
  Share(50);
  for (const Epoch epoch : {1, 2, 1, 2}) {
    EXPECT_THAT(Servers(1, "/a"), Each(epoch));
    EXPECT_THAT(Servers(1, "/b"), Each(epoch));
  }
}

TEST_F(SplitTest, APathGoesToTheOnlyClusterThatHasItsPrefix) {
  apps = {{.prefix = "/old", .app = "old"}, {.prefix = "/both", .app = "a"}};
  Route({1});
  apps = {{.prefix = "/new", .app = "new"}, apps[1], {.prefix = "/both/deep", .app = "b"}};
  Route({2}, 1, "next");
  for (const int percent : {1, 50, 100}) {
    Share(percent);
    EXPECT_THAT(Servers(4, "/old"), Each(1));
    EXPECT_THAT(Servers(4, "/new"), Each(2));
    EXPECT_THAT(Servers(4, "/both/deep"), Each(2));
  }
  Share(0);
  EXPECT_THAT(Servers(4, "/new"), Each(0));
  EXPECT_THAT(Servers(4, "/both/deep"), Each(1));
}

TEST_F(SplitTest, APendingClusterWithNoTableGetsNothing) {
  Route({1});
  Share(100);
  EXPECT_THAT(Servers(4), Each(1));
}

TEST_F(SplitTest, AQueueIsSharedOutAndTakenBackInOrder) {
  Route({});
  Route({2}, 1, "next");
  for (int count = 0; count < 4; ++count) Submit();
  Share(50);
  EXPECT_EQ(requests[1].epoch(), 2);
  EXPECT_EQ(dispatcher.Find("next")->Traffic().ongoing, 2);

  Share(0);
  Route({1});
  for (const int index : {0, 2, 3}) {
    EXPECT_EQ(requests[index].epoch(), 1);
    Serve(requests[index]);
  }
  EXPECT_EQ(requests[1].epoch(), 2);
}

TEST_F(SplitTest, AnUndeliveredRequestFollowsToItsPlaceUnderAnotherPrefix) {
  Route({1});
  Request& undelivered = Submit("/b");
  Request& second = Submit("/b");
  const Request& third = Submit("/b");
  apps = {{.prefix = "/b", .app = "b"}};
  Route({2}, 1, "next");
  Split({.active = "next", .retiring = {"main"}});
  dispatcher.Retry(undelivered, now);
  EXPECT_EQ(undelivered.new_prefix, "/b");
  EXPECT_EQ(dispatcher.Find("main")->Traffic().ongoing, 0);
  Serve(second);
  EXPECT_EQ(undelivered.epoch(), 2);
  EXPECT_EQ(third.epoch(), 0);
}

TEST_F(SplitTest, AQueuedRequestWithNowhereToGoIsAnswered) {
  Route({});
  const Request& unrouted = Submit("/a");
  const Request& suspended = Submit("/b");
  apps[0].prefix = "/b";
  Route({}, 1, "next");
  Split({.active = "next"});
  EXPECT_THAT(unrouted.rejection, HasSubstr("no route for its path"));
  Split({.pending = "next", .pending_percent = 100});
  EXPECT_EQ(suspended.rejection, kNoActiveCluster);
  EXPECT_EQ(Submit("/b").rejection, "no route");
}

TEST_F(SplitTest, AnUnnamedClusterIsForgottenAndItsRequestsRunOn) {
  Route({1});
  Route({3}, 1, "spared");
  Request& running = Submit();
  Split({.active = "next"});
  Forget();
  EXPECT_THAT(retired, ElementsAre(1));
  EXPECT_EQ(dispatcher.Find("main")->table(), nullptr);
  EXPECT_EQ(running.epoch(), 1);

  Serve(running);
  Forget();
  EXPECT_EQ(dispatcher.Find("main"), nullptr);
  dispatcher.CountReply(running, 200);
  EXPECT_EQ(dispatcher.Find("next")->Traffic().replies, 0);
  EXPECT_NE(dispatcher.Find("spared")->table(), nullptr);
}

}  // namespace
}  // namespace muster::gateway
