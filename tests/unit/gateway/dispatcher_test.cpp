#include "gateway/dispatcher.h"

#include <algorithm>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "dispatcher_fixture.h"
#include "gateway/limits.h"

namespace muster::gateway {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(DispatcherTest, RotatesAmongIdleReplicas) {
  Route({1, 2, 3});
  std::vector<Epoch> chosen;
  for (int turn = 0; turn < 6; ++turn) {
    chosen.push_back(Submit().epoch());
    Serve(requests.back());
  }
  EXPECT_THAT(chosen, ElementsAre(1, 2, 3, 1, 2, 3));
}

TEST_F(DispatcherTest, FillsANewReplicaUntilItIsLevel) {
  Route({1}, 5);
  Submit();
  Submit();
  Route({1, 2}, 5);
  EXPECT_EQ(Submit().epoch(), 2);
  EXPECT_EQ(Submit().epoch(), 2);
  EXPECT_EQ(Submit().epoch(), 1);
}

TEST_F(DispatcherTest, ARaisedLimitMovesTheQueue) {
  Route({1});
  Submit();
  const Request& queued = Submit();
  EXPECT_EQ(queued.epoch(), 0);
  Route({1}, 2);
  EXPECT_EQ(queued.epoch(), 1);
  EXPECT_THAT(retired, IsEmpty());
}

TEST_F(DispatcherTest, AQueueWithNoLimitOfItsOwnIsStillBounded) {
  Route({});
  for (std::size_t queued = 0; queued < kDefaultMaxQueued; ++queued) {
    ASSERT_EQ(Submit().rejection, "");
  }
  EXPECT_THAT(Submit().rejection, HasSubstr("max_queued_requests=10000"));
}

TEST_F(DispatcherTest, RetriedRequestsReturnInOrderEvenToAFullQueue) {
  apps[0].max_queued_requests = 1;
  Route({1}, 2);
  Request& first = Submit();
  Request& second = Submit();
  const Request& third = Submit();
  dispatcher.Retry(second, now);
  dispatcher.Retry(first, now);
  Route({2});
  EXPECT_EQ(first.epoch(), 2);
  Serve(first);
  EXPECT_EQ(second.epoch(), 2);
  Serve(second);
  EXPECT_EQ(third.epoch(), 2);
}

TEST_F(DispatcherTest, AvoidsAFailingReplicaLongerEachTimeUntilItServes) {
  Route({1});
  Request& request = Submit();
  std::vector<Duration::rep> pauses;
  for (int failure = 0; failure < 9; ++failure) {
    dispatcher.Retry(request, now);
    ASSERT_EQ(request.epoch(), 0);
    pauses.push_back(WaitForWake().count());
    ASSERT_EQ(request.epoch(), 1);
  }
  EXPECT_THAT(pauses, ElementsAre(2, 4, 8, 16, 32, 64, 128, 250, 250));
  Serve(request);
  dispatcher.Retry(Submit(), now);
  EXPECT_EQ(WaitForWake(), kFirstAvoidance);
}

TEST_F(DispatcherTest, AReplicaThatComesBackKeepsItsCount) {
  Route({1});
  Request& running = Submit();
  Route({});
  EXPECT_THAT(retired, ElementsAre(1));
  EXPECT_THAT(Draining("main"), ElementsAre(1));
  Route({1});
  EXPECT_THAT(Draining("main"), IsEmpty());
  const Request& queued = Submit();
  EXPECT_EQ(queued.epoch(), 0);
  Serve(running);
  EXPECT_EQ(queued.epoch(), 1);
}

TEST_F(DispatcherTest, AnUnavailableApplicationServesWhileItHasAReplica) {
  apps[0].unavailable = "It failed.";
  Route({1});
  EXPECT_EQ(Submit().epoch(), 1);
  const Request& queued = Submit();
  EXPECT_EQ(queued.rejection, "");
  Route({});
  EXPECT_EQ(queued.rejection, "It failed.");
  EXPECT_EQ(Submit().rejection, "It failed.");
}

TEST_F(DispatcherTest, ADeletedApplicationDrainsAndAnswersItsQueue) {
  Route({1});
  Request& running = Submit();
  const Request& queued = Submit();
  apps.clear();
  Route({});
  EXPECT_THAT(queued.rejection, HasSubstr("was deleted"));
  EXPECT_THAT(Draining("main"), ElementsAre(1));
  dispatcher.Retry(running, now);
  EXPECT_THAT(running.rejection, HasSubstr("was deleted"));
  EXPECT_EQ(drained, 1);
}

TEST_F(DispatcherTest, ClustersAreFencedAndDrainApart) {
  Route({1});
  Route({1}, 1, "next");
  Submit();
  const Request& queued = Submit();
  Split({.active = "next"});
  EXPECT_EQ(queued.replica()->cluster, "next");
  Route({});
  EXPECT_THAT(Draining("main"), ElementsAre(1));
  EXPECT_THAT(Draining("next"), IsEmpty());
  dispatcher.Apply({.cluster = "main", .term = 2}, now);
  EXPECT_TRUE(dispatcher.IsStale({.cluster = "main", .term = 1}));
  EXPECT_FALSE(dispatcher.IsStale({.cluster = "next", .term = 1}));
}

TEST_F(DispatcherTest, AGangSharesItsSlotAndDrainsAsOne) {
  const auto gang = [&](Epoch epoch, int first_rank) {
    return protocol::SlotRoute{
        .app = "a", .slot = first_rank, .epoch = epoch, .endpoints = {{.port = 1}, {.port = 2}}};
  };
  dispatcher.Apply({.cluster = "main", .apps = apps, .slots = {gang(1, 2)}}, now);
  Request& first = Submit();
  Request& second = Submit();
  const Request& queued = Submit();
  EXPECT_NE(first.replica()->endpoint.port, second.replica()->endpoint.port);

  dispatcher.Apply({.cluster = "main", .slots = {{.app = "a", .slot = 2}, gang(2, 0)}}, now);
  EXPECT_EQ(queued.epoch(), 2);
  Serve(first);
  EXPECT_THAT(Draining("main"), ElementsAre(1));
  Serve(second);
  EXPECT_THAT(Draining("main"), IsEmpty());
}

TEST_F(DispatcherTest, RandomHistoriesKeepLimitsAndReportDrainingExactly) {
  constexpr int kRoom = 2;
  std::mt19937 random(1);
  std::vector<Epoch> routed;
  std::vector<Request*> open;
  Route(routed);
  for (int step = 0; step < 5000; ++step) {
    const auto action = random() % 8;
    if (action == 0) {
      routed = {1, 2, 3, 4, 5};
      std::ranges::shuffle(routed, random);
      routed.resize(random() % 4);
      Route(routed, kRoom);
    } else if (action <= 3 && open.size() < 12) {
      open.push_back(&Submit());
    } else if (!open.empty()) {
      Request* request = open[random() % open.size()];
      if (action == 7 && request->epoch() != 0) {
        dispatcher.Retry(*request, now);
        now += kLongestAvoidance;
        dispatcher.Wake(now);
      } else {
        Serve(*request);
        std::erase(open, request);
      }
    }

    std::map<Epoch, int> load;
    for (const Request* request : open) ++load[request->epoch()];
    const bool some_wait = load.erase(0) > 0;
    std::vector<Epoch> draining;
    for (const auto& [epoch, count] : load) {
      ASSERT_LE(count, kRoom);
      if (std::ranges::count(routed, epoch) == 0) draining.push_back(epoch);
    }
    ASSERT_EQ(Draining("main"), draining);
    for (const Epoch epoch : routed) ASSERT_TRUE(!some_wait || load[epoch] == kRoom);
  }
}

}  // namespace
}  // namespace muster::gateway
